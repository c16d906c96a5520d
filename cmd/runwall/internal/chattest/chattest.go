// Package chattest has stand-ins for Slack, Telegram and Feishu. Each sends a bot events as its service does, and
// takes posts under that service's rules of credentials, length, rate and markup.
package chattest

import (
	"bytes"
	"encoding/json/v2"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/runwall/runwall/schemas"
)

// Message is what a person writes. Its numbers become the service's ids.
type Message struct {
	ID, User int
	// Group is the chat, or 0 for the user's own with the bot. Root is the first message of its thread, or 0 if it is that.
	Group, Root int
	Text        string
	// Mention puts the bot's name before the text.
	Mention bool
	// FromBot has another bot write it, and Forged has it sent by somebody without the secret.
	FromBot, Forged bool
}

// Post is what a bot has posted.
type Post struct {
	// Chat and Thread say where, by the service's ids.
	Chat, Thread string
	// Text is as people see it, and Marked says that the service would have made a mention or markup of some of it.
	Text   string
	Marked bool
	key    string
}

// Fault is what happens to a post in place of the usual.
type Fault int

// The faults.
const (
	// Throttle refuses it, and any other for two seconds.
	Throttle Fault = iota + 1
	// Crash takes it, and gives no answer.
	Crash
	// Stall takes it, and answers nothing until its sender has gone.
	Stall
)

const throttleFor = 2

// protocol is one service's side of the wire.
type protocol interface {
	credentials() string
	userID(n int) string
	routes(*http.ServeMux)
	// event and challenge return the body and the headers of a request to the bot. A service without a challenge returns no body.
	event(Message) ([]byte, http.Header)
	challenge(word string) ([]byte, http.Header)
}

// Service is a stand-in with one bot.
type Service struct {
	// URL is the address of its API.
	URL      string
	protocol protocol
	// began is the time of every message, which does not change when one is sent again.
	began time.Time

	mu     sync.Mutex // guards the rest
	hook   string
	posts  []Post
	faults []Fault
	// open holds, by chat, when it takes the next post; "" stands for all chats.
	open  map[string]time.Time
	hasty int
}

// Start returns a stand-in that ends with the test.
func Start(t testing.TB, service schemas.BotService) *Service {
	s := &Service{began: time.Now(), open: map[string]time.Time{}}
	s.protocol = map[schemas.BotService]protocol{schemas.BotSlack: slack{s}, schemas.BotTelegram: &telegram{Service: s}, schemas.BotFeishu: feishu{s}}[service]
	mux := http.NewServeMux()
	s.protocol.routes(mux)
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// Credentials returns the bot's, as lines of NAME=VALUE.
func (s *Service) Credentials() string { return s.protocol.credentials() }

// UserID returns the id of a Message's User.
func (s *Service) UserID(n int) string { return s.protocol.userID(n) }

// Subscribe does what a person does in the service's console, if it has one: it enters the bot's address, which is then challenged.
func (s *Service) Subscribe(t testing.TB, hook string) {
	t.Helper()
	body, header := s.protocol.challenge("a word")
	if body == nil {
		return
	}
	s.setHook(hook)
	if status, answer := s.deliver(t, body, header); status != http.StatusOK || answer != `{"challenge":"a word"}` {
		t.Fatalf("the challenge was answered with %d %s", status, answer)
	}
}

func (s *Service) setHook(hook string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

// Hook returns the address to which events go.
func (s *Service) Hook() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hook
}

// Send delivers a message, or delivers it again, and returns the status of the answer.
func (s *Service) Send(t testing.TB, m Message) int {
	t.Helper()
	body, header := s.protocol.event(m)
	status, _ := s.deliver(t, body, header)
	return status
}

func (s *Service) deliver(t testing.TB, body []byte, header http.Header) (int, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.Hook(), bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	header.Set("Content-Type", "application/json")
	req.Header, req.Close = header, true
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(answer)
}

// Fail has the next posts meet faults, one each.
func (s *Service) Fail(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = faults
}

// Posts returns what has been posted, the oldest first.
func (s *Service) Posts() []Post {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.posts)
}

// Hasty counts the posts that came sooner than the service's rate, or its word after a Throttle, allows.
func (s *Service) Hasty() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hasty
}

// take reports whether a post is within the rate. After a Crash or a Stall it does not return.
func (s *Service) take(r *http.Request, post Post, pace time.Duration) bool {
	fault := s.admit(post, pace)
	if fault == Stall {
		<-r.Context().Done()
	}
	if fault == Stall || fault == Crash {
		panic(http.ErrAbortHandler)
	}
	return fault != Throttle
}

func (s *Service) admit(post Post, pace time.Duration) (fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now().Round(0) // The bot goes by the wall clock.
	if now.Before(s.open[post.Chat]) || now.Before(s.open[""]) {
		s.hasty++
		return Throttle
	}
	if len(s.faults) > 0 {
		fault, s.faults = s.faults[0], s.faults[1:]
	}
	if fault == Throttle {
		s.open[""] = now.Add(throttleFor * time.Second)
	} else {
		s.open[post.Chat], s.posts = now.Add(pace), append(s.posts, post)
	}
	return fault
}

type object = map[string]any

func encode(value any) []byte {
	data, _ := json.Marshal(value) // The values are made here.
	return data
}

func decode[T any](r *http.Request) (value T) {
	body, _ := io.ReadAll(r.Body)
	_ = json.Unmarshal(body, &value) // What is missing is refused.
	return value
}

func answer(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(encode(body))
}
