package filetool

import (
	"bufio"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

func search(start string, given options, out *bufio.Writer) error {
	pattern, err := regexp.Compile(given["pattern"])
	if err != nil {
		return fmt.Errorf("pattern: %w", err)
	}
	glob, err := compileGlob(given["glob"])
	if err != nil {
		return fmt.Errorf("the glob %q has an unmatched { or [", given["glob"])
	}
	info, err := os.Stat(start)
	if err != nil {
		return err
	}
	if info.IsDir() {
		start += "/" // WalkDir then follows it, if it is a link.
	}
	written := 0
	show := func(format string, args ...any) {
		n, _ := fmt.Fprintf(out, format, args...)
		written += n
	}
	// What cannot be read is passed over, as binary files are.
	_ = filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case written >= maxOutput:
			return fs.SkipAll
		case err != nil:
		case entry.IsDir() && path != start && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.IsDir() || !glob.MatchString(path):
		case given["pattern"] == "":
			show("%s\n", path)
		default:
			_ = eachLine(path, func(number int, line []byte) bool {
				if pattern.Match(line) {
					show("%s:%d:%s\n", path, number, shorten(line))
				}
				return written < maxOutput
			})
		}
		return nil
	})
	if written == 0 {
		show("[Nothing matches.]\n")
	} else if written >= maxOutput {
		show("[There may be more: narrow the pattern, the path or the glob.]\n")
	}
	return nil
}

// compileGlob makes an expression for the paths whose last parts match a glob with *, **, ?, [a-z] and {a,b}.
func compileGlob(glob string) (*regexp.Regexp, error) {
	if glob == "" {
		glob = "*"
	}
	comma := ","
	if strings.Contains(glob, "{") {
		comma = "|"
	}
	translate := strings.NewReplacer(
		`\*\*/`, "(.*/)?", `\*\*`, ".*", `\*`, "[^/]*", `\?`, "[^/]", `\[!`, "[^", `\[`, "[", `\]`, "]", `\{`, "(", `\}`, ")", ",", comma)
	return regexp.Compile("(^|/)(" + translate.Replace(regexp.QuoteMeta(strings.TrimPrefix(glob, "./"))) + ")$")
}
