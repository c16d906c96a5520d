package client_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/client"
)

func answering(t *testing.T, body string) *client.Client {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
	t.Cleanup(server.Close)
	c, err := client.New(server.URL, "token")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestPartOfAConversationIsNotTakenForAllOfIt(t *testing.T) {
	messages, err := answering(t, `{"messages":[{"text":"the latest"}],"behind":true}`).Messages(t.Context(), "session", "")
	if schemas.StatusOf(err) != http.StatusServiceUnavailable {
		t.Errorf("got %v and the error %v, want 503", messages, err)
	}
}

func TestNobodyWaitsOnAConversationThatIsNotThere(t *testing.T) {
	err := answering(t, `{"conversations":[{"id":"1"}]}`).AwaitMessage(t.Context(), "session", schemas.Message{Conversation: "2"})
	if schemas.StatusOf(err) != http.StatusNotFound {
		t.Errorf("got %v, want 404", err)
	}
}
