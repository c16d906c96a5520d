package schemas

import "time"

// WorkStatus is where a to-do or a subagent stands.
type WorkStatus string

// The statuses of a to-do or a subagent.
const (
	WorkPending   WorkStatus = "pending"
	WorkRunning   WorkStatus = "running"
	WorkCompleted WorkStatus = "completed"
	WorkFailed    WorkStatus = "failed"
	WorkStopped   WorkStatus = "stopped"
)

// Todo is an item of an agent's own to-do list.
type Todo struct {
	Conversation string     `json:"conversation"`
	ID           string     `json:"id"`
	Text         string     `json:"text"`
	Status       WorkStatus `json:"status"`
}

// SessionTasks is what a session's agents mean to do, and what they have going on the side.
type SessionTasks struct {
	Todos []Todo `json:"todos"`
	// Background are the tools that go on after their calls have returned.
	Background []RunDetail `json:"background"`
}

// Subagent is a helper that an agent started within its own run.
type Subagent struct {
	Conversation string `json:"conversation"`
	Run          RunID  `json:"run"`
	ID           string `json:"id"`
	// Type is the agent's own name for that kind of helper.
	Type        string     `json:"type"`
	Description string     `json:"description"`
	Prompt      string     `json:"prompt"`
	Status      WorkStatus `json:"status"`
	Result      string     `json:"result"`
	StartedAt   time.Time  `json:"started_at"`
}

// Artifact is a document that an agent wrote in its workspace.
type Artifact struct {
	Path       string    `json:"path"`
	Size       ByteSize  `json:"size"`
	ModifiedAt time.Time `json:"modified_at"`
	// Run is the message during which it was last written.
	Run RunID `json:"run"`
}

// MemoryFile is a file of instructions or notes that an agent reads at each message.
type MemoryFile struct {
	Path string `json:"path"`
	// Conversation is set for a file that is kept with that conversation's thread. Any other is the workspace's.
	Conversation string `json:"conversation"`
	// Text may be cut short.
	Text string `json:"text"`
}
