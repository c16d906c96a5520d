// Package settings fills in the flags that a command line left out: from the environment, and else from a file.
package settings

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v4"
)

const fileFlag = "config"

// AddFlag adds the flag that names the file.
func AddFlag(flags *pflag.FlagSet) {
	flags.String(fileFlag, "", "read flags from this YAML `FILE`, whose keys are their names")
}

// Apply is called once the command line is parsed. The variable of --some-flag is RUNWALL_SOME_FLAG.
func Apply(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "RUNWALL_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if text := os.Getenv(variable); text != "" && !flag.Changed {
			if failed := setText(flag, text); failed != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", variable, failed))
			}
		}
	})
	path := flags.Lookup(fileFlag).Value.String()
	if err != nil || path == "" {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("--%s: %w", fileFlag, err)
	}
	defer file.Close()
	if err := applyFile(flags, file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// setText takes the values of a flag that may be repeated with commas between, and with quotes as in CSV.
func setText(flag *pflag.Flag, text string) error {
	flag.Changed = true
	list, repeated := flag.Value.(pflag.SliceValue)
	if !repeated {
		return set(flag, strings.TrimSpace(text))
	}
	reader := csv.NewReader(strings.NewReader(strings.TrimSpace(text)))
	reader.TrimLeadingSpace, reader.FieldsPerRecord = true, -1
	lines, err := reader.ReadAll()
	if err != nil {
		return err
	}
	return list.Replace(slices.Concat(lines...))
}

// set puts what strconv says of a value in words for people.
func set(flag *pflag.Flag, text string) error {
	err := flag.Value.Set(text)
	switch {
	case !errors.Is(err, strconv.ErrSyntax):
		return err
	case flag.Value.Type() == "bool":
		return fmt.Errorf("%.40q must be true or false", text)
	case strings.Contains(flag.Value.Type(), "int"):
		return fmt.Errorf("%.40q must be a whole number", text)
	}
	return err
}

func applyFile(flags *pflag.FlagSet, file io.Reader) error {
	var document yaml.Node
	decoder := yaml.NewDecoder(file)
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	} else if !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return errors.New("it must hold one YAML document")
	}
	if len(document.Content) == 0 || isNull(document.Content[0]) {
		return nil
	} else if document.Content[0].Kind != yaml.MappingNode {
		return errors.New("write a line for each flag, such as `listen: 127.0.0.1:7070`")
	}
	seen := map[*pflag.Flag]bool{}
	for pair := range slices.Chunk(document.Content[0].Content, 2) {
		key, value := pair[0], pair[1]
		flag := flags.Lookup(strings.ReplaceAll(key.Value, "_", "-"))
		switch {
		case flag == nil || flag.Name == fileFlag || flag.Name == "help":
			return fmt.Errorf("line %d: unknown key %.40q: the keys are the flags of `runwall serve --help`", key.Line, key.Value)
		case seen[flag]:
			return fmt.Errorf("line %d: %s is set twice", key.Line, flag.Name)
		}
		if seen[flag] = true; flag.Changed || isNull(value) {
			continue
		}
		if err := setNode(flag, value); err != nil {
			return fmt.Errorf("line %d: %s: %w", key.Line, flag.Name, err)
		}
	}
	return nil
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// setNode gives a flag each value as the command line would.
func setNode(flag *pflag.Flag, node *yaml.Node) error {
	values := []*yaml.Node{node}
	if _, repeated := flag.Value.(pflag.SliceValue); repeated && node.Kind == yaml.SequenceNode {
		values = node.Content
	}
	for _, value := range values {
		if value.Kind != yaml.ScalarNode {
			return errors.New("it takes a plain value, or a list of them if the flag may be repeated")
		}
		if err := set(flag, value.Value); err != nil {
			return err
		}
	}
	flag.Changed = true
	return nil
}
