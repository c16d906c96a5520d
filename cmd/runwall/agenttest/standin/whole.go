package standin

import (
	"crypto/rand"
	"io"

	"github.com/tidwall/gjson"
)

// The replies that are not streamed, and those of Chat Completions, only ever hold text.

func wholeAnthropic(request gjson.Result, text string) object {
	return object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": request.Get("model").String(),
		"content": []any{object{"type": "text", "text": text}}, "stop_reason": "end_turn",
		"usage": object{"input_tokens": InputTokens, "cache_read_input_tokens": CachedTokens, "output_tokens": OutputTokens},
	}
}

func wholeOpenAI(request gjson.Result, text string) object {
	return object{
		"id": "resp_" + rand.Text(), "object": "response", "model": request.Get("model").String(), "status": "completed",
		"output": []any{object{"type": "message", "role": "assistant", "content": []any{object{"type": "output_text", "text": text}}}},
		"usage":  responsesUsage(),
	}
}

func wholeGemini(_ gjson.Result, text string) object { return geminiChunk(object{"text": text}) }

func chatUsage() object {
	return object{
		"prompt_tokens": InputTokens + CachedTokens, "prompt_tokens_details": object{"cached_tokens": CachedTokens},
		"completion_tokens": OutputTokens, "total_tokens": InputTokens + CachedTokens + OutputTokens,
	}
}

func wholeChat(request gjson.Result, text string) object {
	return object{
		"id": "chatcmpl-" + rand.Text(), "object": "chat.completion", "model": request.Get("model").String(), "usage": chatUsage(),
		"choices": []any{object{"index": 0, "finish_reason": "stop", "message": object{"role": "assistant", "content": text}}},
	}
}

func readChat(gjson.Result) conversation { return conversation{} }

// writeChat tells the usage only if it is asked to, as OpenAI does.
func writeChat(e events, request gjson.Result, r reply) {
	id := "chatcmpl-" + rand.Text()
	chunk := func(usage any, choices ...any) {
		e.send(object{"id": id, "object": "chat.completion.chunk", "model": request.Get("model").String(), "choices": choices, "usage": usage})
	}
	chunk(nil, object{"index": 0, "delta": object{"role": "assistant", "content": r.text}})
	chunk(nil, object{"index": 0, "delta": object{}, "finish_reason": "stop"})
	if request.Get("stream_options.include_usage").Bool() {
		chunk(chatUsage())
	}
	_, _ = io.WriteString(e.w, "data: [DONE]\n\n")
}
