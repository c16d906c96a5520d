package cli

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/runwall/runwall/runner/control/missionfile"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/client"
)

// workflowFlags are those of `workflow set`.
type workflowFlags struct {
	schemas.WorkflowRequest
	tasks, calendar, missionFile string
	mayExecute                   bool
}

var triggerFlags = map[string]schemas.TriggerKind{
	"cron": schemas.TriggerSchedule, "webhook": schemas.TriggerWebhook, "tasks": schemas.TriggerTask, "calendar": schemas.TriggerCalendar, "feed": schemas.TriggerCalendar,
}

func setWorkflowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set NAME",
		Short: "Make or change a workflow",
		Long: `Makes a workflow, or changes what the flags name. It needs one trigger, and an agent or a mission; from
then on it runs as you. In a prompt, {event} becomes the webhook's body, the task or the calendar's event.
For a new webhook it prints the signing secret, this once.`,
		Example: `  runwall workflow set nightly --cron '0 3 * * *' --zone Europe/Berlin --agent claude --prompt 'Fix the flaky tests' --code-execution
  runwall workflow set triage --webhook --mission triage.yaml --repo https://github.com/acme/shop
  runwall workflow set ship --tasks 3fk9x2ab/todo --match release --agent claude --prompt 'Write the notes for {event}'
  runwall workflow set brief --calendar team.ics --agent claude --prompt 'Prepare this meeting'`,
		Args: cobra.ExactArgs(1),
	}
	f := &workflowFlags{}
	f.bind(cmd.Flags())
	cmd.MarkFlagsMutuallyExclusive("cron", "webhook", "tasks", "calendar", "feed")
	cmd.MarkFlagsMutuallyExclusive("agent", "mission")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
		before, err := c.Workflow(cmd.Context(), args[0])
		if err != nil && schemas.StatusOf(err) != http.StatusNotFound {
			return err
		}
		if err := f.read(cmd); err != nil {
			return err
		}
		w, err := c.SaveWorkflow(cmd.Context(), args[0], f.over(before.WorkflowSpec, cmd.Flags()))
		switch {
		case err != nil && f.missionFile != "":
			return inFile(f.missionFile, err)
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd, w)
		}
		return remarkOnWorkflow(cmd, &w)
	})
	return cmd
}

func (f *workflowFlags) bind(set *pflag.FlagSet) {
	set.SortFlags = false
	set.StringVar(&f.Trigger.Cron, "cron", "", "fire on this `SCHEDULE`: minute, hour, day, month and weekday, or a name such as @daily")
	set.Bool("webhook", false, "fire on a signed webhook")
	set.StringVar(&f.tasks, "tasks", "", "fire when a task is ticked in the list `SESSION/PAGE`")
	set.StringVar(&f.calendar, "calendar", "", "fire at each event of this iCalendar `FILE`")
	set.StringVar(&f.Feed, "feed", "", "fire at each event of the iCalendar feed at `URL`; - reads that from standard input")
	set.StringVar(&f.Trigger.Zone, "zone", "", "the time `ZONE` of the schedule, or of events that name none (default UTC, or the calendar's)")
	set.StringVar(&f.Trigger.Match, "match", "", "only for the tasks or events whose title holds `TEXT`")
	set.Var(timeLimit(&f.Trigger.CatchUp), "catch-up", "how late a firing may start, after the server was down (default 1h)")
	set.BoolVar(&f.NewSecret, "new-secret", false, "replace the webhook's signing secret")
	set.StringVar(&f.Agent, "agent", "", "start this saved agent")
	set.StringVar(&f.Prompt, "prompt", "", "what to ask of it")
	set.StringVar(&f.Model, "model", "", "its model")
	set.BoolVar(&f.mayExecute, "code-execution", false, "let it call the shell, file and git tools (default: as its definition says)")
	set.Var(timeLimit(&f.Timeout), "timeout", "how long it may run (default 24h)")
	set.StringVar(&f.missionFile, "mission", "", "start the mission in this `FILE`")
	repoFlags(set, &f.Repo, &f.RepoSecret)
	set.StringVar(&f.Push, "push", "", "if the agent completes, push its changes as the new `BRANCH`, such as nightly/"+schemas.RunPlaceholder)
	set.BoolVar(&f.PullRequest, "pr", false, "also open a pull request for that branch")
	set.Float64Var(&f.Budget, "budget", 0, "stop a firing when it has cost this many `USD`; 0 for no limit")
	set.StringVar(&f.Project, "project", "", "the project whose members may change it, and whose payer pays (default default)")
}

// read takes in the files that the flags name.
func (f *workflowFlags) read(cmd *cobra.Command) (err error) {
	switch {
	case f.calendar != "":
		if f.File, err = readYAML(cmd, f.calendar, schemas.MaxCalendar); err == nil && len(f.File) > int(schemas.MaxCalendar) {
			err = schemas.TooLargef("the calendar is larger than %s", schemas.MaxCalendar)
		}
	case f.Feed == "-":
		f.Feed, err = readHidden(cmd, "address")
	case f.tasks != "":
		var whole bool
		if f.Trigger.Session, f.Trigger.Page, whole = strings.Cut(f.tasks, "/"); !whole {
			err = errors.New("--tasks takes a session's id, a slash, and the name of its task list")
		}
	}
	for flag, value := range map[string]string{"feed": f.Feed, "calendar": f.calendar} {
		if err == nil && value == "" && cmd.Flags().Changed(flag) { // The server would keep the calendar that it has.
			err = fmt.Errorf("--%s is empty", flag)
		}
	}
	if err != nil || f.missionFile == "" {
		return err
	}
	text, err := readYAML(cmd, f.missionFile, missionfile.MaxSize)
	f.Mission = strings.ToValidUTF8(string(text), "\ufffd")
	return err
}

// over returns the request that changes, of a workflow's spec, what the flags name. Another kind of trigger, or
// a mission in place of an agent, drops what belonged to the last.
func (f *workflowFlags) over(spec schemas.WorkflowSpec, set *pflag.FlagSet) schemas.WorkflowRequest {
	for flag, kind := range triggerFlags {
		if set.Changed(flag) && kind != spec.Trigger.Kind {
			spec.Trigger = schemas.Trigger{Kind: kind}
		}
	}
	if set.Changed("mission") {
		spec = schemas.WorkflowSpec{Project: spec.Project, Trigger: spec.Trigger, Repo: spec.Repo, RepoSecret: spec.RepoSecret, Budget: spec.Budget, Mission: f.Mission}
	}
	t := &spec.Trigger
	for flag, take := range map[string]func(){
		"cron":           func() { t.Cron = f.Trigger.Cron },
		"tasks":          func() { t.Session, t.Page = f.Trigger.Session, f.Trigger.Page },
		"zone":           func() { t.Zone = f.Trigger.Zone },
		"match":          func() { t.Match = f.Trigger.Match },
		"catch-up":       func() { t.CatchUp = f.Trigger.CatchUp },
		"agent":          func() { spec.Agent, spec.Mission = f.Agent, "" },
		"prompt":         func() { spec.Prompt = f.Prompt },
		"model":          func() { spec.Model = f.Model },
		"code-execution": func() { spec.CodeExecution = &f.mayExecute },
		"timeout":        func() { spec.Timeout = f.Timeout },
		"repo":           func() { spec.Repo = absoluteIfRelative(f.Repo) },
		"repo-secret":    func() { spec.RepoSecret = f.RepoSecret },
		"push":           func() { spec.Push = f.Push },
		"pr":             func() { spec.PullRequest = f.PullRequest },
		"budget":         func() { spec.Budget = f.Budget },
		"project":        func() { spec.Project = f.Project },
	} {
		if set.Changed(flag) {
			take()
		}
	}
	return schemas.WorkflowRequest{WorkflowSpec: spec, Feed: f.Feed, File: f.File, NewSecret: f.NewSecret}
}

func remarkOnWorkflow(cmd *cobra.Command, w *schemas.Workflow) error {
	if w.Calendar != nil {
		for _, warning := range w.Calendar.Warnings {
			remark(cmd, "%s", warning)
		}
	}
	switch {
	case w.Paused:
		remark(cmd, "it is paused")
	case len(w.Upcoming) > 0:
		remark(cmd, "it fires next at %s", w.Upcoming[0].At.Local().Format("2006-01-02 15:04:05 MST"))
	case w.Calendar != nil:
		remark(cmd, "the calendar has no event to come")
	}
	if w.Secret == "" {
		return nil
	}
	remark(cmd, "send webhooks to %s, signed with this secret", w.Hook)
	return printLine(cmd, w.Secret)
}
