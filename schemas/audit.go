package schemas

// Action is a kind of thing that a run tries.
type Action string

// The actions.
const (
	ActionExec    Action = "exec"
	ActionOpen    Action = "open"
	ActionConnect Action = "connect"
	ActionRequest Action = "request"
	ActionTool    Action = "tool"
)

// Audit is something that a run tried.
type Audit struct {
	Action  Action `json:"action"`
	Target  string `json:"target"`
	Allowed bool   `json:"allowed"`
	// Detail says more of the attempt, such as why it was refused.
	Detail string `json:"detail,omitzero"`
	// Count is how many like attempts this one stands for. Zero means one.
	Count int `json:"count,omitzero"`
}
