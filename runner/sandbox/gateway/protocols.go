package gateway

import (
	"cmp"
	"regexp"

	"github.com/tidwall/gjson"

	"github.com/runwall/runwall/ingest/prices"
	"github.com/runwall/runwall/runner/control/modelapi"
	"github.com/runwall/runwall/schemas"
)

// protocol is how one API is spoken.
type protocol struct {
	version              string
	keyHeader, keyPrefix string
	// metered and free match a method and a path without its version. Nothing else is passed on: the key
	// may be good for batches, files and tuning, whose cost no reply tells.
	metered, free *regexp.Regexp
	// read takes in a whole reply, or an event of a stream.
	read func(*reading, gjson.Result)
}

const listModels = `GET /models(/\w[\w.:-]*)?`

var (
	anthropic = protocol{
		version: "/v1", keyHeader: "X-Api-Key", read: (*reading).anthropic,
		metered: regexp.MustCompile(`^POST /messages$`),
		free:    regexp.MustCompile(`^(POST /messages/count_tokens|` + listModels + `)$`),
	}
	openAI = protocol{
		version: "/v1", keyHeader: "Authorization", keyPrefix: "Bearer ", read: (*reading).openAI,
		metered: regexp.MustCompile(`^POST /(chat/completions|completions|responses|responses/compact|embeddings)$`),
		free:    regexp.MustCompile(`^(POST /responses/input_tokens|` + listModels + `)$`),
	}
	gemini = protocol{
		version: "/v1beta", keyHeader: "X-Goog-Api-Key", read: (*reading).gemini,
		metered: regexp.MustCompile(`^POST /models/(?P<model>\w[\w.-]*):(generateContent|streamGenerateContent)$`),
		free:    regexp.MustCompile(`^(POST /models/\w[\w.-]*:countTokens|` + listModels + `)$`),
	}
)

func protocolOf(api string) *protocol {
	switch api {
	case modelapi.Anthropic:
		return &anthropic
	case modelapi.OpenAI:
		return &openAI
	}
	return &gemini
}

// reading is what a reply has said of itself so far. Every API states totals, never differences.
type reading struct {
	model string
	usage prices.Usage
	// due says that the usage is worth storing now, and final that it is all there will be.
	due, final bool
}

func (r *reading) anthropic(event gjson.Result) {
	kind := event.Get("type").Str
	if kind == "message_start" {
		event = event.Get("message")
	}
	usage := event.Get("usage")
	if !usage.IsObject() {
		return
	}
	r.model = cmp.Or(event.Get("model").Str, r.model)
	for name, total := range map[string]*int64{
		"input_tokens": &r.usage.Input, "output_tokens": &r.usage.Output,
		"cache_read_input_tokens": &r.usage.CacheRead, "cache_creation_input_tokens": &r.usage.CacheWrite,
		"cache_creation.ephemeral_1h_input_tokens": &r.usage.HourCacheWrite,
	} {
		*total = max(*total, count(usage, name)) // a delta may leave out what has not changed
	}
	r.due, r.final = true, kind != "message_start"
}

// openAI reads Chat Completions and Responses. In both, the input includes what was cached, and the output the reasoning.
func (r *reading) openAI(event gjson.Result) {
	if response := event.Get("response"); response.IsObject() {
		event = response
	}
	r.model = cmp.Or(event.Get("model").Str, r.model)
	usage := event.Get("usage")
	if !usage.IsObject() {
		return
	}
	input := max(count(usage, "prompt_tokens"), count(usage, "input_tokens"))
	cached := min(input, max(count(usage, "prompt_tokens_details.cached_tokens"), count(usage, "input_tokens_details.cached_tokens")))
	written := min(input-cached, max(count(usage, "prompt_tokens_details.cache_write_tokens"), count(usage, "input_tokens_details.cache_write_tokens")))
	r.usage.Tokens = schemas.Tokens{
		Input: input - cached - written, CacheRead: cached, CacheWrite: written,
		Output: max(count(usage, "completion_tokens"), count(usage, "output_tokens")),
	}
	r.due, r.final = true, true
}

// gemini reads a chunk, or the array of them that a stream is without alt=sse. Thoughts are counted apart from the output.
func (r *reading) gemini(chunks gjson.Result) {
	for _, chunk := range chunks.Array() {
		r.model = cmp.Or(chunk.Get("modelVersion").Str, r.model)
		if usage := chunk.Get("usageMetadata"); usage.IsObject() {
			input := count(usage, "promptTokenCount")
			cached := min(input, count(usage, "cachedContentTokenCount"))
			r.usage.Tokens = schemas.Tokens{
				Input: input - cached + count(usage, "toolUsePromptTokenCount"), CacheRead: cached,
				Output: count(usage, "candidatesTokenCount") + count(usage, "thoughtsTokenCount"),
			}
		}
		ended := r.final || chunk.Get("candidates.0.finishReason").Exists() || chunk.Get("promptFeedback.blockReason").Exists()
		r.final = ended && r.usage.Tokens != schemas.Tokens{}
		r.due = r.final
	}
}

// maxCount bounds each figure, far below where a sum could overflow.
const maxCount = 1e12

func count(usage gjson.Result, path string) int64 {
	if n := usage.Get(path).Num; n > 0 {
		return int64(min(n, maxCount))
	}
	return 0
}
