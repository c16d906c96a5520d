package agents

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/schemas/clip"
)

type call struct {
	ID   uint64 `json:"id"`
	Tool string `json:"tool"`
}

func (d *Decoder) findOpen(id string) int {
	key := digest(id)
	return slices.IndexFunc(d.Open, func(c call) bool { return c.ID == key })
}

// knows reports whether a call was seen lately.
func (d *Decoder) knows(id string) bool {
	return id != "" && (d.findOpen(id) >= 0 || slices.Contains(d.Answered, digest(id)))
}

func (d *Decoder) call(id, tool, arguments string) {
	tool = cmp.Or(clip.To(tool, maxName), "tool")
	d.Open = pushed(d.Open, call{digest(id), tool}, maxOpen)
	d.emit(schemas.Event{Type: schemas.EventToolCall, Call: clip.To(id, maxName), Tool: tool, Text: arguments})
}

func (d *Decoder) answer(id, text string, failed bool) {
	e := schemas.Event{Type: schemas.EventToolResult, Call: clip.To(id, maxName), Text: text, Failed: failed}
	if i := d.findOpen(id); i >= 0 {
		e.Tool, d.Open = d.Open[i].Tool, slices.Concat(d.Open[:i], d.Open[i+1:])
	}
	d.Answered = pushed(d.Answered, digest(id), maxAnswered)
	d.emit(e)
}

// subjects are the arguments that say most about a call, the most telling first.
var subjects = []string{"command", "pattern", "query", "url", "file_path", "filePath", "path", "description"}

const (
	// maxInline is the longest argument that shares the call's first line.
	maxInline = 80
	// maxNesting is how deep arguments are spelt out; what lies deeper is left to the raw line.
	maxNesting = 5
)

// describe makes a call's arguments readable: its subject, the short ones as name=value, then the long ones.
func describe(arguments gjson.Result) string {
	if !arguments.IsObject() {
		return arguments.String()
	}
	var subject, short, long strings.Builder
	best := len(subjects)
	for key, value := range arguments.ForEach {
		if i := slices.Index(subjects[:best], key.Str); i >= 0 && value.Type == gjson.String {
			best = i
		}
	}
	var walk func(name string, value gjson.Result, depth int)
	walk = func(name string, value gjson.Result, depth int) {
		text := value.String()
		switch {
		case value.Type == gjson.JSON && depth < maxNesting:
			for key, inner := range value.ForEach {
				if short.Len()+long.Len() > 2*len(arguments.Raw)+schemas.MaxEventText {
					break // names repeat, and could outgrow the line many times over
				}
				walk(strings.TrimPrefix(name+"."+clip.To(key.String(), maxName), "."), inner, depth+1)
			}
		case value.Type == gjson.JSON:
			short.WriteString(" " + name + "=…")
		case best < len(subjects) && name == subjects[best]:
			subject.WriteString(text)
		case len(text) > maxInline || strings.Contains(text, "\n"):
			long.WriteString("\n" + name + ": " + text)
		case text != "":
			short.WriteString(" " + name + "=" + text)
		}
	}
	walk("", arguments, 0)
	return strings.TrimLeft(subject.String()+short.String()+long.String(), " \n")
}

// readable returns the text of content: a string, or a list of strings and blocks as Anthropic and MCP have them.
func readable(content gjson.Result) string {
	if !content.IsArray() {
		return describe(content)
	}
	var text strings.Builder
	for _, block := range content.ForEach {
		if text.Len() > 0 {
			text.WriteByte('\n')
		}
		switch kind, words := block.Get("type").Str, block.Get("text"); {
		case words.Exists():
			text.WriteString(words.Str)
		case kind == "image" || kind == "audio" || kind == "document":
			text.WriteString("[" + kind + "]")
		default:
			text.WriteString(describe(block))
		}
	}
	return text.String()
}

// errorText returns the message of an error, wherever the agent keeps it.
func errorText(err gjson.Result) string {
	return cmp.Or(err.Str, err.Get("message").Str, err.Get("data.message").Str, err.Get("name").Str)
}
