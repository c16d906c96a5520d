package dispatch

import "github.com/runwall/runwall/schemas"

// DefaultLimits returns the limits of a run that asks for none, until the operator sets others. A runner keeps sandboxes warm with them.
func DefaultLimits() schemas.Limits { return defaultLimits }
