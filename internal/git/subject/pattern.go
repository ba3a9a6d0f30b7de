package subject

import (
	"cmp"
	"path"
	"strings"
)

// Fields fill in the pattern of the commit_subject setting.
type Fields struct {
	ID, Title, Type string
	// Path gives the scope, which is its top folder. With none, the scope is the id.
	Path string
}

// Fill returns a pattern with its fields filled in.
func Fill(pattern string, f Fields) string {
	top, _, _ := strings.Cut(f.Path, "/")
	scope := cmp.Or(strings.TrimSuffix(top, path.Ext(top)), f.ID)
	return strings.NewReplacer("{title}", OneLine(f.Title), "{id}", f.ID, "{type}", f.Type, "{scope}", scope).Replace(pattern)
}
