// Package hook checks the signature of a webhook, as Standard Webhooks or GitHub makes it.
package hook

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/runwall/runwall/schemas"
)

// ErrUnsigned also answers for a workflow that does not exist, so that nobody can ask which do.
var ErrUnsigned = schemas.Problemf(http.StatusUnauthorized,
	"no webhook here has that signature: send Webhook-Id, a Webhook-Timestamp within 5 minutes and Webhook-Signature, or X-Hub-Signature-256")

// Delivery is a request whose signature holds.
type Delivery struct {
	// ID is the same each time that it is sent, and cannot be changed without the secret.
	ID string
	// Name is for people.
	Name string
	// Ping marks one that only tries the address.
	Ping bool
}

// NewSecret returns a signing secret.
func NewSecret() string {
	key := make([]byte, sha256.Size)
	rand.Read(key)
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}

// Verify returns ErrUnsigned unless the request was signed with the secret.
func Verify(secret string, header http.Header, body []byte) (Delivery, error) {
	if signature := header.Get("X-Hub-Signature-256"); signature != "" {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(body)
		if !hmac.Equal([]byte(signature), []byte("sha256="+hex.EncodeToString(mac.Sum(nil)))) {
			return Delivery{}, ErrUnsigned
		}
		// GitHub signs the body alone, so the id in its header could be anybody's.
		event := header.Get("X-GitHub-Event")
		return Delivery{ID: signature, Name: fmt.Sprintf("%.40s %.40s", event, header.Get("X-GitHub-Delivery")), Ping: event == "ping"}, nil
	}
	if verifier, err := standardwebhooks.NewWebhook(secret); err != nil || verifier.Verify(body, header) != nil {
		return Delivery{}, ErrUnsigned
	}
	id := header.Get(standardwebhooks.HeaderWebhookID)
	return Delivery{ID: id, Name: fmt.Sprintf("%.80s", id)}, nil
}
