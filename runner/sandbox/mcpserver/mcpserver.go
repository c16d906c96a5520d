// Package mcpserver offers a run's tools to its agent, as an MCP server. It decides nothing: the runner lists the tools, and judges each call.
package mcpserver

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"io"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/runwall/runwall/runner/sandbox/toolcall"
	"github.com/runwall/runwall/schemas"
)

// maxMessage bounds a line from the agent. It is above the runner's limit, which refuses more politely.
const maxMessage = 64 << 20

// Runner is what toolcall.Client does.
type Runner interface {
	List(context.Context) ([]schemas.ToolInfo, error)
	Run(ctx context.Context, request schemas.ToolRequest, stdout, stderr io.Writer) (toolcall.Result, error)
}

// Serve speaks MCP until stdin has ended and each request is answered, or ctx ends.
func Serve(ctx context.Context, runner Runner, stdin io.ReadCloser, stdout io.Writer) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "runwall", Version: "1"}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	server.AddReceivingMiddleware(listFrom(runner), callThrough(server, runner))
	lines := newSoundLines(stdin, stdout)
	return server.Run(ctx, patientTransport{&mcp.IOTransport{Reader: lines, Writer: lines, MaxLineLength: maxMessage}})
}

// listFrom asks the runner each time, so a tool that was saved meanwhile is there.
func listFrom(runner Runner) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, request)
			list, isList := result.(*mcp.ListToolsResult)
			if err != nil || !isList {
				return result, err
			}
			tools, err := runner.List(ctx)
			list.Tools = list.Tools[:0]
			for _, tool := range tools {
				list.Tools = append(list.Tools, &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema})
			}
			return list, err
		}
	}
}

// callThrough sends every call to one handler. The SDK would answer a tool that is not listed with
// an error of the protocol, where the agent should get a result that says why.
func callThrough(server *mcp.Server, runner Runner) mcp.Middleware {
	const anyTool = "any"
	type nameKey struct{}
	server.AddTool(&mcp.Tool{Name: anyTool, InputSchema: map[string]string{"type": "object"}},
		func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			name, _ := ctx.Value(nameKey{}).(string)
			text, failed := call(ctx, runner, name, request.Params.Arguments)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: failed}, nil
		})
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if call, ok := request.(*mcp.CallToolRequest); ok && call.Params != nil {
				ctx = context.WithValue(ctx, nameKey{}, call.Params.Name)
				call.Params.Name = anyTool
			}
			return next(ctx, method, request)
		}
	}
}

func call(ctx context.Context, runner Runner, tool string, arguments []byte) (text string, failed bool) {
	request := schemas.ToolRequest{Tool: tool}
	if len(arguments) > 0 && json.Unmarshal(arguments, &request.Args) != nil {
		return "Refused: the arguments must be a JSON object, of valid Unicode and with each name once.", true
	}
	var out output
	result, err := runner.Run(ctx, request, &out, &out)
	switch {
	case err != nil:
		return out.with(fmt.Sprintf("The call failed: %v.", err)), true
	case result.Refusal != "":
		return "Refused: " + result.Refusal, true
	case result.Ending == nil:
		return fmt.Sprintf("Started in the background as run %s. It goes on until you end.", result.Run.Short()), false
	case result.Ending.Status != schemas.StatusCompleted:
		return out.with(result.Ending.String()), true
	case out.total == 0:
		return out.with("completed, with no output"), false
	}
	return out.with(""), false
}
