package e2e

import (
	"context"
	"encoding/json/v2"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/zitadel/oidc/v3/example/server/exampleop"
	"github.com/zitadel/oidc/v3/example/server/storage"
	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/runwall/runwall/cmd/runwall/internal/servertest"
	"github.com/runwall/runwall/schemas"
)

// staff is the people whom the provider knows. An account's name is also its id and its password.
type staff map[string]*storage.User

func (s staff) GetUserByID(id string) *storage.User         { return s[id] }
func (s staff) GetUserByUsername(name string) *storage.User { return s[name] }
func (s staff) ExampleClientID() string                     { return "service" }

// groupedStorage adds the claim groups to the user info of zitadel's own example.
type groupedStorage struct {
	*storage.Storage
	groups sync.Map
}

func (s *groupedStorage) SetUserinfoFromToken(ctx context.Context, info *oidc.UserInfo, tokenID, subject, origin string) error {
	if groups, ok := s.groups.Load(subject); ok {
		info.AppendClaims("groups", groups)
	}
	return s.Storage.SetUserinfoFromToken(ctx, info, tokenID, subject, origin)
}

// visitor keeps cookies and follows redirects.
type visitor struct{ *http.Client }

type visit struct {
	status int
	url    *url.URL
	body   string
}

func newVisitor() visitor {
	jar, _ := cookiejar.New(nil)
	return visitor{&http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true}}}
}

func (v visitor) open(t *testing.T, method, address, form string) visit {
	t.Helper()
	req, err := http.NewRequestWithContext(servertest.Context(t), method, address, strings.NewReader(form))
	if err != nil {
		t.Fatal(err)
	}
	req.Header = http.Header{"Accept": {"text/html"}, "Content-Type": {"application/x-www-form-urlencoded"}}
	resp, err := v.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return visit{resp.StatusCode, resp.Request.URL, string(body)}
}

// logIn fills in the provider's form.
func (v visitor) logIn(t *testing.T, form visit, account string) visit {
	t.Helper()
	values := url.Values{"username": {account}, "password": {account}, "id": {form.url.Query().Get("authRequestID")}}
	return v.open(t, http.MethodPost, "http://"+form.url.Host+form.url.Path, values.Encode())
}

func TestSignInThroughAProvider(t *testing.T) {
	t.Parallel()
	people := staff{}
	for account, email := range map[string]string{
		"ada": "Ada@example.com", "bo": "bo@example.com", "typed": "typed@example.com", "outsider": "eve@example.org", "twin": "ada@example.com",
	} {
		people[account] = &storage.User{ID: account, Username: account, Password: account, Email: email, EmailVerified: account != "typed"}
	}
	provider := httptest.NewUnstartedServer(nil)
	issuer := "http://" + provider.Listener.Addr().String()
	server := servertest.New(t, "--oidc-issuer", issuer, "--oidc-client-id", "runwall", "--oidc-name", "Example",
		"--oidc-map", "groups=org:sre:default:admin", "--oidc-map", "groups=shop:shop:engineer", "--oidc-map", "email=*@example.com:default:viewer")
	server.Env = []string{"RUNWALL_OIDC_CLIENT_SECRET=sesame"}
	server.Start(t)
	server.Must(t, "tenant", "create", "shop")

	store := &groupedStorage{Storage: storage.NewStorageWithClients(people, map[string]*storage.Client{
		"runwall": storage.WebClient("runwall", "sesame", server.URL+"/signin/oidc/callback"),
	})}
	store.groups.Store("ada", []string{"staff", "org:sre"})
	store.groups.Store("bo", []string{"shop"})
	provider.Config.Handler = exampleop.SetupServer(issuer, store, nil, false)
	provider.Start()
	t.Cleanup(provider.Close)

	const link = "/dashboard/sandboxes?run=3fk9x2ab&t=12.5"
	begin := server.URL + "/signin/oidc?next=" + url.QueryEscape(link)
	who := func(v visitor) (me schemas.Me) {
		t.Helper()
		_ = json.Unmarshal([]byte(v.open(t, http.MethodGet, server.URL+"/api/v1/me", "").body), &me)
		return me
	}
	signIn := func(account string) (visitor, visit) {
		t.Helper()
		v := newVisitor()
		return v, v.logIn(t, v.open(t, http.MethodGet, begin, ""), account)
	}

	anonymous := server.As(t, "")
	if got, want := anonymous.HTTP(t, http.MethodGet, "/signin/providers", "").Body, `[{"name":"Example","url":"`+server.URL+`/signin/oidc"}]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := anonymous.HTTP(t, http.MethodGet, "/signin/oidc", "").Header.Get("Location"); !strings.Contains(got, "code_challenge_method=S256") {
		t.Errorf("no PKCE in %s", got)
	}

	// The link survives the round trip, and a restart in the middle of it.
	ada := newVisitor()
	form := ada.open(t, http.MethodGet, begin, "")
	server.Restart(t)
	if got := ada.logIn(t, form, "ada"); got.url.String() != server.URL+link {
		t.Fatalf("ended at %s: %s\n%s", got.url, got.body, server.Log())
	}
	if got := who(ada).Caller; got != (schemas.Caller{Tenant: "default", User: "ada@example.com", Role: schemas.RoleAdmin}) {
		t.Errorf("got %+v", got)
	}
	if bo, _ := signIn("bo"); who(bo).Caller != (schemas.Caller{Tenant: "shop", User: "bo@example.com", Role: schemas.RoleEngineer}) {
		t.Errorf("got %+v", who(bo))
	}

	for account, want := range map[string]string{"outsider": "no role here", "typed": "no role here", "twin": "another member named ada@example.com"} {
		if v, got := signIn(account); !strings.Contains(got.body, want) || !strings.Contains(got.body, "run=3fk9x2ab") || who(v).User != "" {
			t.Errorf("%s: got %d %s", account, got.status, got.body)
		}
	}
	stranger := newVisitor()
	if got := stranger.logIn(t, newVisitor().open(t, http.MethodGet, begin, ""), "ada"); !strings.Contains(got.body, "another browser") || who(stranger).User != "" {
		t.Errorf("another browser's sign-in: got %d %s", got.status, got.body)
	}
	led := newVisitor()
	if got := led.logIn(t, led.open(t, http.MethodGet, server.URL+"/signin/oidc?next="+issuer+"/dashboard/x", ""), "bo"); got.url.String() != server.URL+"/dashboard/sandboxes" {
		t.Errorf("a link off the site led to %s", got.url)
	}

	// A lesser role at the provider ends what the greater one had.
	store.groups.Delete("ada")
	if again, _ := signIn("ada"); who(again).Role != schemas.RoleViewer {
		t.Errorf("got %+v", who(again))
	}
	servertest.Eventually(t, "the admin's session has ended", func() bool { return who(ada).User == "" })
}
