package agenda

import (
	"fmt"
	"strings"
	"testing"

	"github.com/runwall/runwall/schemas"
)

var streams = []struct {
	format      schemas.Format
	lines, want string
}{
	{schemas.FormatClaude, `
{"type":"assistant","message":{"content":[{"type":"tool_use","id":"a","name":"TaskCreate","input":{"subject":"Read"}},{"type":"tool_use","id":"b","name":"TaskCreate","input":{"subject":"Write"}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":"Task #1 created successfully"},{"type":"tool_result","tool_use_id":"b","content":"Task #2 created successfully"}]}}
{"type":"assistant","message":{"content":[{"type":"tool_use","id":"c","name":"TaskUpdate","input":{"taskId":"1","status":"completed"}}]}}
{"type":"assistant","message":{"content":[{"type":"tool_use","id":"d","name":"Agent","input":{"prompt":"Count"}},{"type":"tool_use","id":"e","name":"Agent","input":{"prompt":"Wait"}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"d","content":[{"type":"text","text":"Async agent launched."}]}]}}
{"type":"assistant","parent_tool_use_id":"d","message":{"content":[{"type":"text","text":"21"}]}}
{"type":"system","subtype":"task_notification","tool_use_id":"d","status":"completed"}`,
		"Read completed; Write pending; Count completed 21; Wait stopped ; "},
	{schemas.FormatCodex, `
{"type":"item.started","item":{"type":"todo_list","items":[{"text":"Read","completed":false}]}}
{"type":"item.updated","item":{"type":"todo_list","items":[{"text":"Read","completed":true},{"text":"Write","completed":false}]}}
{"type":"item.completed","item":{"type":"collab_tool_call","tool":"spawn_agent","prompt":"Count","receiver_thread_ids":["t"]}}
{"type":"item.completed","item":{"type":"collab_tool_call","tool":"wait","agents_states":{"t":{"status":"completed","message":"21"}}}}`,
		"Read completed; Write pending; Count completed 21; "},
	{schemas.FormatGemini, `
{"type":"tool_use","tool_name":"write_todos","tool_id":"a","parameters":{"todos":[{"description":"Read","status":"in_progress"}]}}
{"type":"tool_use","tool_name":"invoke_agent","tool_id":"b","parameters":{"prompt":"Count"}}
{"type":"tool_result","tool_id":"b","status":"error","error":{"message":"no quota"}}`,
		"Read running; Count failed no quota; "},
	{schemas.FormatOpenCode, `
{"type":"tool_use","part":{"tool":"todowrite","callID":"a","state":{"input":{"todos":[{"content":"Read","status":"cancelled"}]}}}}
{"type":"tool_use","part":{"tool":"task","callID":"b","state":{"status":"completed","input":{"prompt":"Count"},"output":"21"}}}`,
		"Read stopped; Count completed 21; "},
}

// play reads each line in two events, as one that is too long for one arrives.
func play(format schemas.Format, lines string) (told string) {
	var a Agenda
	run := &schemas.Run{Format: format}
	for line := range strings.Lines(lines) {
		a.Read(run, &schemas.Event{Type: schemas.EventRaw, Text: line[:len(line)/2], More: true})
		a = a.Clone()
		a.Read(run, &schemas.Event{Type: schemas.EventRaw, Text: line[len(line)/2:], Continued: true})
	}
	a.Read(run, &schemas.Event{Type: schemas.EventEnd})
	for _, todo := range a.Todos {
		told += fmt.Sprintf("%s %s; ", todo.Text, todo.Status)
	}
	for _, s := range a.Subagents {
		told += fmt.Sprintf("%s %s %s; ", s.Prompt, s.Status, s.Result)
	}
	return told
}

func TestEachAgentsTodosAndSubagents(t *testing.T) {
	for _, s := range streams {
		if got := play(s.format, s.lines); got != s.want {
			t.Errorf("%s: got %q, want %q", s.format, got, s.want)
		}
	}
}

func TestAFileIsWrittenByTheCallThatNamesIt(t *testing.T) {
	var a Agenda
	a.Read(&schemas.Run{ID: "r"}, &schemas.Event{Type: schemas.EventToolCall, Tool: "mcp__runwall__write_file", Text: "/work/my notes.md.bak content=x"})
	a.Read(&schemas.Run{ID: "r"}, &schemas.Event{Type: schemas.EventToolCall, Tool: "mcp__runwall__read_file", Text: "README.md"})
	for path, want := range map[string]schemas.RunID{"my notes.md.bak": "r", "my notes.md": "", "README.md": ""} {
		if got := a.Wrote(path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func FuzzWhatIsKeptIsBoundedText(f *testing.F) {
	for i, s := range streams {
		f.Add(uint8(i), s.lines)
	}
	f.Fuzz(func(t *testing.T, pick uint8, lines string) {
		told := play(streams[int(pick)%len(streams)].format, lines)
		if strings.ToValidUTF8(told, "") != told || len(told) > 3*maxItems*maxText {
			t.Errorf("got %.200q", told)
		}
	})
}
