package deps

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/lookup"
)

// Surroundings is what a project names outside itself. Its zero value names nothing.
type Surroundings struct {
	// Notes tell of paths that will not lead where they should.
	Notes []string
	// paths are relative to the project's top, and start with "../".
	paths []string
}

// ReadManifest adds the paths in a manifest. origin is the checkout that they were written for.
func (s *Surroundings) ReadManifest(origin, name, text string) {
	separator := func(c rune) bool { return c <= ' ' || strings.ContainsRune("\"'<>=,:;()[]{}", c) }
	for word := range strings.FieldsFuncSeq(text, separator) {
		s.ReadLink(origin, name, word)
	}
}

// ReadLink adds the target of a link, or one path that the named file holds.
func (s *Surroundings) ReadLink(origin, name, target string) {
	if _, ours := (Move{From: []string{origin}}).inside(target); ours {
		s.Notes = append(s.Notes, fmt.Sprintf("%s names %s by its absolute path, so that is read from your checkout. Make the path relative.", name, target))
	} else if strings.Contains(target, "../") && !path.IsAbs(target) {
		if joined := path.Join(path.Dir(name), target); strings.HasPrefix(joined, "../") {
			s.paths = append(s.paths, joined)
		}
	}
}

// Layout says where to put the project, below some empty folder, so that the paths resolve: under as many of origin's
// own parents as they climb. The entries, also from that folder, are those parents and links to the neighbours.
func (s Surroundings) Layout(origin string) (top string, entries []Entry) {
	names := strings.Split(filepath.ToSlash(origin), "/")[1:]
	depth := 0
	var reached []string
	for _, outside := range s.paths {
		climbs := strings.Count(outside+"/", "../")
		if file := onDisk(origin, outside); climbs <= len(names) && lookup.IsTaken(file) {
			depth = max(depth, climbs)
			reached = append(reached, file)
		}
	}
	names = names[len(names)-max(depth, 1):]
	top = path.Join(names...)
	base := strings.TrimSuffix(origin, filepath.FromSlash(top))
	for i := range names {
		entries = append(entries, Entry{Path: path.Join(names[:i+1]...), Kind: Dir})
	}
	for _, file := range reached {
		name := neighbour(filepath.ToSlash(strings.TrimPrefix(file, base)), names)
		link := Entry{Path: name, Kind: Link, Value: base + filepath.FromSlash(name)}
		if name != "" && len(file) > len(base) && !slices.Contains(entries, link) {
			entries = append(entries, link)
		}
	}
	return top, entries
}

// neighbour cuts name after the first step at which it leaves the way to the project. It is "" if there is none.
func neighbour(name string, way []string) string {
	steps := strings.Split(name, "/")
	for i := range min(len(steps), len(way)) {
		if steps[i] != way[i] {
			return path.Join(steps[:i+1]...)
		}
	}
	return ""
}
