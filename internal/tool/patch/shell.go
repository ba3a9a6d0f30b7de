package patch

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tenon/tenon/internal/files/lazy"
)

// hereDocument matches the first line of a command that gives a patch to apply_patch, perhaps in another folder.
var hereDocument = lazy.Regexp(`^(?:cd +('[^']+'|"[^"$]+"|[\w./@+-]+) *&& *)?apply_?patch *<<-? *['"]?(\w+)['"]?\s*$`)

// FromCommand returns the patch of a shell command that does nothing but give one to apply_patch, as a here-document.
// The patch is taken as it is written, with nothing expanded.
func FromCommand(command string) (text string, found bool) {
	lines := strings.Split(strings.TrimSpace(command), "\n")
	opening := hereDocument().FindStringSubmatch(lines[0])
	if opening == nil {
		return "", false
	}
	folder := strings.Trim(opening[1], `'"`)
	delimiter := opening[2]
	body := lines[1:]
	closing := slices.IndexFunc(body, func(line string) bool { return strings.TrimRight(line, " \r") == delimiter })
	if closing >= 0 && closing < len(body)-1 {
		return "", false
	}
	if closing >= 0 {
		body = body[:closing]
	}
	for i, line := range body {
		body[i] = below(folder, line)
	}
	return strings.Join(body, "\n"), true
}

// below puts a folder before the path of a line that names a file.
func below(folder, line string) string {
	for _, mark := range []string{string(Add), string(Delete), string(Update), moveTo} {
		name, names := strings.CutPrefix(line, mark)
		name = strings.TrimSpace(name)
		if names && folder != "" && name != "" && !path.IsAbs(name) {
			return mark + " " + path.Join(folder, name)
		}
	}
	return line
}

// IsRunBy reports whether a shell command has a patch, and runs a program named apply_patch.
func IsRunBy(command string) (runs bool) {
	if !strings.Contains(command, Begin) {
		return false
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return false
	}
	syntax.Walk(script, func(node syntax.Node) bool {
		if call, is := node.(*syntax.CallExpr); is && len(call.Args) > 0 {
			runs = runs || slices.Contains([]string{"apply_patch", "applypatch"}, call.Args[0].Lit())
		}
		return !runs
	})
	return runs
}
