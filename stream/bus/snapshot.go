package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// savedStream is the JSON file that Save writes for each stream.
type savedStream struct {
	Config server.StreamConfig `json:"config"`
	// Values are a table's, by subject. Any other stream has a snapshot of JetStream's beside this file.
	Values map[string][]byte `json:"values,omitempty"`
	// Lives holds the time to live of those values that have one. It starts anew at a restore.
	Lives map[string]string `json:"lives,omitempty"`
}

func isTable(stream string) bool { return strings.HasPrefix(stream, "KV_") }

// Save copies all that is stored into a folder, while writes go on: the tables, then the other
// streams, then the tables named in last. Nothing may be trimmed from those other streams meanwhile.
func (b *Bus) Save(ctx context.Context, dir string, last ...string) error {
	var tables, others, late []string
	streams := b.JS.ListStreams(ctx)
	for info := range streams.Info() {
		switch name := info.Config.Name; {
		case info.Config.Storage == jetstream.MemoryStorage:
		case !isTable(name):
			others = append(others, name)
		case slices.Contains(last, strings.TrimPrefix(name, "KV_")):
			late = append(late, name)
		default:
			tables = append(tables, name)
		}
	}
	if err := errors.Join(streams.Err(), os.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	for _, name := range slices.Concat(tables, others, late) {
		if err := b.save(ctx, name, filepath.Join(dir, name)); err != nil {
			return fmt.Errorf("copy the stream %s: %w", name, err)
		}
	}
	return nil
}

func (b *Bus) save(ctx context.Context, name, path string) error {
	var info server.JSApiStreamInfoResponse
	if err := b.ask(ctx, fmt.Sprintf(server.JSApiStreamInfoT, name), server.JSApiStreamInfoRequest{}, &info); err != nil {
		return err
	}
	saved, err := savedStream{Config: info.Config}, error(nil)
	if isTable(name) {
		err = b.readValues(ctx, name, &saved)
	} else {
		err = b.snapshot(ctx, name, path+".snapshot")
	}
	if err != nil {
		return err
	}
	data, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	return os.WriteFile(path+".json", data, 0o600)
}

func (b *Bus) ask(ctx context.Context, subject string, request any, response interface{ ToError() error }) error {
	data, err := json.Marshal(request)
	if err != nil {
		return err
	}
	answer, err := b.Bulk.RequestWithContext(ctx, subject, data)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(answer.Data, response); err != nil {
		return err
	}
	return response.ToError()
}

// readValues reads a table up to its moving head. A snapshot stops at the head that it began with, and so
// lacks a key that is written again before its turn.
func (b *Bus) readValues(ctx context.Context, name string, into *savedStream) error {
	stream, err := b.JS.Stream(ctx, name)
	if err != nil {
		return err
	}
	into.Values, into.Lives = map[string][]byte{}, map[string]string{}
	for next := uint64(1); ; {
		m, err := stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(">"))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		if into.Values[m.Subject], next = m.Data, m.Sequence+1; len(m.Data) == 0 { // the mark of a deleted key
			delete(into.Values, m.Subject)
		} else if life := m.Header.Get(jetstream.MsgTTLHeader); life != "" {
			into.Lives[m.Subject] = life
		}
	}
}

func (b *Bus) snapshot(ctx context.Context, name, path string) (err error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	chunks, err := b.Bulk.SubscribeSync(b.Bulk.NewInbox())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, chunks.Unsubscribe()) }()
	request := server.JSApiStreamSnapshotRequest{DeliverSubject: chunks.Subject, NoConsumers: true}
	if err := b.ask(ctx, fmt.Sprintf(server.JSApiStreamSnapshotT, name), request, new(server.JSApiStreamSnapshotResponse)); err != nil {
		return err
	}
	for {
		chunk, err := chunks.NextMsgWithContext(ctx)
		if err != nil {
			return err
		}
		if status := chunk.Header.Get("Status"); status != "" && status != "204" {
			return fmt.Errorf("JetStream broke off: %s %s", status, chunk.Header.Get("Description"))
		} else if len(chunk.Data) == 0 {
			return nil
		}
		if _, err = file.Write(chunk.Data); err == nil && chunk.Reply != "" {
			err = chunk.Respond(nil)
		}
		if err != nil {
			return err
		}
	}
}

// Load fills an empty, embedded bus from a folder that Save wrote.
func (b *Bus) Load(ctx context.Context, dir string) error {
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, file := range files {
		if name, found := strings.CutSuffix(file.Name(), ".json"); found {
			if err := b.load(ctx, filepath.Join(dir, name)); err != nil {
				return fmt.Errorf("restore the stream %s: %w", name, err)
			}
		}
	}
	return nil
}

func (b *Bus) load(ctx context.Context, path string) error {
	data, err := os.ReadFile(path + ".json")
	if err != nil {
		return err
	}
	var saved savedStream
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	if !isTable(saved.Config.Name) {
		snapshot, err := os.Open(path + ".snapshot")
		if err != nil {
			return err
		}
		defer snapshot.Close()
		_, err = b.embedded.GlobalAccount().RestoreStreamV2(&saved.Config, snapshot)
		return err
	}
	if err := b.ask(ctx, fmt.Sprintf(server.JSApiStreamCreateT, saved.Config.Name), saved.Config, new(server.JSApiStreamCreateResponse)); err != nil {
		return err
	}
	for subject, value := range saved.Values {
		m := &nats.Msg{Subject: subject, Data: value, Header: nats.Header{}}
		if life := saved.Lives[subject]; life != "" {
			m.Header.Set(jetstream.MsgTTLHeader, life)
		}
		if _, err := b.JS.PublishMsg(ctx, m); err != nil {
			return err
		}
	}
	return nil
}
