// Package errand tells a run of the workflow's firing that it is started for.
package errand

import (
	"strings"

	"github.com/runwall/runwall/runner/control/internal/specfill"
	"github.com/runwall/runwall/schemas"
)

// Errand is a firing, as its runs know it. The zero Errand changes nothing.
type Errand struct {
	Workflow string `json:"workflow"`
	Project  string `json:"project"`
	Event    string `json:"event"`
}

// Apply gives a run the workflow's label and project, and the event.
func (e Errand) Apply(spec *schemas.RunSpec, origin *schemas.Origin) {
	if e.Workflow == "" {
		return
	}
	spec.Prompt = strings.ReplaceAll(spec.Prompt, schemas.EventPlaceholder, e.Event)
	spec.Env = specfill.Overlay(spec.Env, map[string]string{schemas.EnvEvent: e.Event})
	spec.Labels = specfill.Overlay(spec.Labels, map[string]string{schemas.WorkflowLabel: e.Workflow})
	origin.Project, origin.Workflow = e.Project, e.Workflow
}
