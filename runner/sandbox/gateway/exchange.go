package gateway

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/runwall/runwall/ingest/prices"
	"github.com/runwall/runwall/runner/control/netguard"
	"github.com/runwall/runwall/schemas"
)

// handle carries out one request. ctx outlasts the request's own context, which ends when the run hangs up.
func (d *Door) handle(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodHead { // Clients warm their connection so.
		return
	}
	q, err := d.read(r)
	var key string
	if err == nil {
		key, err = d.run.Admit(ctx, q.api, d.unpriced(&q))
	}
	if err != nil {
		if schemas.StatusOf(err) == 0 {
			err = schemas.Unavailablef("the server cannot check the request now")
		}
		d.run.Note(schemas.Audit{Action: schemas.ActionRequest, Target: q.target(r), Detail: err.Error()})
		complain(w, err)
		return
	}
	d.run.Note(schemas.Audit{Action: schemas.ActionRequest, Target: q.target(r), Allowed: true, Detail: q.model})

	out, err := q.outgoing(r.Context(), r, *d.gateway.upstreams[q.api.Name], key)
	var reply *http.Response
	if err == nil {
		reply, err = d.gateway.transport.RoundTrip(out) // which follows no redirect, so the key goes nowhere else
	}
	if err != nil {
		why := strings.ReplaceAll(netguard.Describe(err), key, Placeholder)
		complain(w, schemas.Problemf(http.StatusBadGateway, "the API of %s cannot be reached: %s", q.api.Name, why))
		return
	}
	defer reply.Body.Close()
	if err := d.relay(ctx, w, &q, reply, key); err != nil {
		panic(http.ErrAbortHandler) // so that the run does not take half a reply for a whole one
	}
}

func (d *Door) unpriced(q *request) (model string) {
	if _, priced := d.gateway.prices.Cost(q.model, prices.Usage{}); priced || !q.metered {
		return ""
	}
	return cmp.Or(q.model, "(none)")
}

// relay passes a reply on, without the key, which a provider may repeat in an error.
func (d *Door) relay(ctx context.Context, w http.ResponseWriter, q *request, reply *http.Response, key string) error {
	copyHeaders(w.Header(), reply.Header, "Set-Cookie")
	for _, values := range w.Header() {
		for i := range values {
			values[i] = strings.ReplaceAll(values[i], key, Placeholder)
		}
	}
	take := func([]byte) error { return nil }
	if q.metered && reply.StatusCode/100 == 2 {
		m := &meter{run: d.run, prices: d.gateway.prices, request: q}
		defer m.finish(ctx)
		take = func(data []byte) error { return m.take(ctx, data) }
	}
	w.WriteHeader(reply.StatusCode)
	send := func(data []byte) error {
		_, err := w.Write(bytes.ReplaceAll(data, []byte(key), []byte(Placeholder)))
		return errors.Join(err, http.NewResponseController(w).Flush())
	}
	if !strings.HasPrefix(reply.Header.Get("Content-Type"), "text/event-stream") {
		body, err := io.ReadAll(io.LimitReader(reply.Body, int64(maxBody)+1))
		if len(body) > int(maxBody) {
			return bufio.ErrTooLong
		} else if err = errors.Join(err, take(body)); err != nil {
			return err
		}
		return send(body)
	}
	if err := send(nil); err != nil {
		return err
	}
	return eachEvent(reply.Body, func(event, data []byte) error {
		if data != nil {
			if err := take(data); err != nil || q.usageAdded && isUsageChunk(data) {
				return err
			}
		}
		return send(event)
	})
}

// isUsageChunk tells the chunk without choices, on which a client that did not ask for it would trip.
func isUsageChunk(data []byte) bool {
	return gjson.GetBytes(data, "usage").IsObject() && gjson.GetBytes(data, "choices.#").Int() == 0
}

// complain answers with a Problem, in a form in which the SDKs of all three APIs find the message.
func complain(w http.ResponseWriter, problem error) {
	status := schemas.StatusOf(problem)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Should-Retry", strconv.FormatBool(status >= http.StatusInternalServerError))
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, map[string]any{ // If the run has gone, nobody is left to tell.
		"type":  "error",
		"error": map[string]any{"type": "runwall_gateway", "code": status, "message": "Runwall's gateway: " + problem.Error()},
	}, looseJSON, json.Deterministic(true))
}
