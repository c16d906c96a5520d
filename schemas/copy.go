package schemas

// The bounds of a staged copy, and of what one step of a mission may hand to the next.
const (
	MaxCopySize    = 10 * GiB
	MaxCopyEntries = 1_000_000
)

// Copy is a folder that was staged, to become the /work of runs.
type Copy struct {
	// ID follows from the archive's bytes, so the same folder staged twice is stored once.
	ID string `json:"id"`
	// Entries counts files, folders and links.
	Entries int `json:"entries"`
	// Size is the sum of the files' sizes.
	Size ByteSize `json:"size"`
}
