package pullform

import (
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/lazy"
)

// name matches a template, or a folder of them.
var name = lazy.Regexp(`(?i)^pull_request_template(\.md|\.markdown|\.txt)?$`)

// Find returns the path of a repository's template, or "". List returns the paths of what is directly in some folders, and nothing
// for a file. Of a folder of templates it takes the only one, or else the one for a fix or a feature, or else the default.
func Find(list func(folders ...string) ([]string, error), isFix bool) (string, error) {
	paths, err := list(".github", ".", "docs")
	paths = slices.DeleteFunc(paths, func(p string) bool { return !name().MatchString(path.Base(p)) })
	if err != nil || len(paths) == 0 {
		return "", err
	}
	if i := slices.IndexFunc(paths, func(p string) bool { return path.Ext(p) != "" }); i >= 0 {
		return paths[i], nil
	}
	choices, err := list(paths[0])
	if len(choices) == 0 {
		return paths[0], err
	}
	choices = slices.DeleteFunc(choices, func(p string) bool { return !strings.EqualFold(path.Ext(p), ".md") })
	if len(choices) == 1 {
		return choices[0], nil
	}
	wanted := []string{"feat", "default", "pull_request", "general"}
	if isFix {
		wanted = append([]string{"bug", "fix"}, wanted[1:]...)
	}
	for _, word := range wanted {
		if i := slices.IndexFunc(choices, func(p string) bool { return strings.HasPrefix(strings.ToLower(path.Base(p)), word) }); i >= 0 {
			return choices[i], nil
		}
	}
	return "", nil
}
