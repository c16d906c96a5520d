package specfill

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/runwall/runwall/schemas"
)

var (
	flagWithValue = regexp.MustCompile(`^--?[A-Za-z0-9][A-Za-z0-9_.-]*=$`)
	scriptFlag    = regexp.MustCompile(`^-[A-Za-z]*c[A-Za-z]*$`)
	// optionFlag takes a value, as in bash -eo pipefail.
	optionFlag = regexp.MustCompile(`^-[A-Za-z]*[oO]$`)
	shells     = []string{"sh", "bash", "dash", "ash", "zsh", "ksh", "fish"}
)

// CheckCommand refuses an agent's command in which the prompt or the model would become part of other text.
func CheckCommand(command []string) error {
	for i, arg := range command {
		for _, placeholder := range []string{schemas.PromptPlaceholder, schemas.ModelPlaceholder} {
			flag, _ := strings.CutSuffix(arg, placeholder)
			switch {
			case !strings.Contains(arg, placeholder):
			case flag != "" && !flagWithValue.MatchString(flag):
				return schemas.Invalidf(`%s must be a whole argument, or follow the = of a flag; a script gets it as in [sh, -c, 'echo "$1"', sh, "%[1]s"]`, placeholder)
			case isCode(command[:i]):
				return schemas.Invalidf("%s cannot be the program, or a shell's script", placeholder)
			}
		}
	}
	return nil
}

// isCode reports whether the argument that follows before would be run.
func isCode(before []string) bool {
	if len(before) == 0 {
		return true
	}
	script := false
	for i, arg := range slices.Backward(before) {
		if !strings.HasPrefix(arg, "-") && (i == 0 || !optionFlag.MatchString(before[i-1])) {
			return script && slices.Contains(shells, path.Base(arg))
		}
		script = script || scriptFlag.MatchString(arg)
	}
	return false
}

// Expand returns what a run executes: for an agent, or with a prompt, its command with the placeholders filled in.
func Expand(spec *schemas.RunSpec) ([]string, error) {
	if spec.Agent == "" && spec.Prompt == "" {
		return spec.Command, nil
	}
	template := spec.Command
	takesPrompt := slices.ContainsFunc(template, func(arg string) bool { return strings.HasSuffix(arg, schemas.PromptPlaceholder) })
	if takesPrompt && spec.Prompt == "" {
		return nil, schemas.Invalidf("agent %s needs a prompt: give one with --prompt", spec.Agent)
	} else if !takesPrompt && spec.Prompt != "" {
		template = append(slices.Clip(template), schemas.PromptPlaceholder)
	}
	if err := CheckCommand(template); err != nil {
		return nil, err
	}

	var command []string
	for i, arg := range template {
		if flag, ok := strings.CutSuffix(arg, schemas.PromptPlaceholder); ok {
			if flag == "" && strings.HasPrefix(spec.Prompt, "-") && !slices.Contains(template[:i], "--") {
				flag = " "
			}
			arg = flag + spec.Prompt
		} else if flag, ok := strings.CutSuffix(arg, schemas.ModelPlaceholder); ok {
			arg = flag + spec.Model
			if spec.Model == "" && flag != "" {
				continue
			}
			if spec.Model == "" && flagWithValue.MatchString(template[i-1]+"=") {
				command = command[:len(command)-1]
				continue
			}
		}
		command = append(command, arg)
	}
	return command, nil
}
