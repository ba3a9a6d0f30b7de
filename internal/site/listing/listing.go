// Package listing shows a project's files in a few lines: all of them if they fit, and otherwise its upper folders with their sizes.
package listing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// detail is how much a listing shows: how many levels of folders it opens, and how many names it gives of the top folder's
// files and folders, and of each other's. Many a project keeps its source at the top.
type detail struct{ depth, names, namesBelow int }

// details has the richest first.
var details = []detail{
	{8, 60, 60}, {4, 60, 24}, {3, 60, 12}, {2, 60, 24}, {2, 60, 12}, {2, 60, 6}, {1, 60, 24}, {1, 60, 8},
	{0, 60, 8}, {0, 40, 8}, {1, 8, 8}, {0, 16, 8}, {0, 6, 6}, {0, 0, 0},
}

type folder struct {
	files   []string
	folders map[string]*folder
	// size counts the files at any depth.
	size int
}

// Of lists files, which are given with forward slashes, in at most limit bytes. It leaves out those whose path has a part that
// begins with a dot. An open folder is shown as "name/{a b}", and a closed one as "name/(12)", with the number of its files.
func Of(files []string, limit int) string {
	top := &folder{}
	for _, file := range files {
		if !strings.HasPrefix(file, ".") && !strings.Contains(file, "/.") {
			top.add(file)
		}
	}
	for _, d := range details {
		if text := top.contents(d); len(text) <= limit {
			return text
		}
	}
	return ""
}

func (f *folder) add(file string) {
	f.size++
	name, below, isInFolder := strings.Cut(file, "/")
	if !isInFolder {
		f.files = append(f.files, name)
		return
	}
	if f.folders == nil {
		f.folders = map[string]*folder{}
	}
	if f.folders[name] == nil {
		f.folders[name] = &folder{}
	}
	f.folders[name].add(below)
}

// contents gives the largest folders first, as a cut then loses least.
func (f *folder) contents(d detail) string {
	names := slices.SortedFunc(maps.Keys(f.folders), func(a, b string) int {
		return cmp.Or(f.folders[b].size-f.folders[a].size, strings.Compare(a, b))
	})
	var words []string
	for _, name := range names[:min(len(names), d.names)] {
		words = append(words, Word(name)+"/"+f.folders[name].show(d))
	}
	if more := len(names) - d.names; more > 0 {
		words = append(words, fmt.Sprintf("+%d folders", more))
	}
	for _, name := range f.files[:min(len(f.files), d.names)] {
		words = append(words, Word(name))
	}
	if more := len(f.files) - d.names; more > 0 {
		words = append(words, fmt.Sprintf("+%d files", more))
	}
	return strings.Join(words, " ")
}

// show returns what follows a folder's name. A folder that holds only one other is passed through, and takes no level.
func (f *folder) show(d detail) string {
	switch {
	case len(f.files) == 0 && len(f.folders) == 1 && d.names > 0:
		return f.contents(d)
	case d.depth == 0:
		return fmt.Sprintf("(%d)", f.size)
	}
	return "{" + f.contents(detail{d.depth - 1, d.namesBelow, d.namesBelow}) + "}"
}

// Word quotes a name that could otherwise be read as several, or as part of the text around it.
func Word(name string) string {
	isOdd := func(r rune) bool {
		return !unicode.IsGraphic(r) || unicode.IsSpace(r) || strings.ContainsRune(`{}<>"`+string(unicode.ReplacementChar), r)
	}
	if strings.ContainsFunc(name, isOdd) {
		return strconv.Quote(name)
	}
	return name
}
