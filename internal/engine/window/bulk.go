package window

import (
	"fmt"
	"strconv"
	"strings"
)

// Bulk names the new files of the top folder that makes up more than half of a patch. It is empty if there is none.
func Bulk(patch string) string {
	sizes := map[string]int{}
	counts := map[string]int{}
	for _, file := range splitBefore(patch, "diff --git ") {
		if name, isNew := addedName(file); isNew {
			sizes[TopFolder(name)] += len(file)
			counts[TopFolder(name)]++
		}
	}
	for folder, size := range sizes {
		switch {
		case 2*size <= len(patch):
		case counts[folder] == 1:
			return "a new file in " + folder
		default:
			return fmt.Sprintf("%d new files in %s", counts[folder], folder)
		}
	}
	return ""
}

// addedName returns the path of the file that one file's diff adds, if it adds one.
func addedName(diff string) (name string, isNew bool) {
	title, rest, _ := strings.Cut(strings.TrimPrefix(diff, "diff --git "), "\n")
	name = strings.TrimPrefix(title[len(title)/2:], " ") // the title has the name twice
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	return strings.TrimPrefix(name, "b/"), strings.HasPrefix(rest, "new file mode ")
}

// TopFolder names the first folder of a path, for a sentence.
func TopFolder(file string) string {
	if folder, _, found := strings.Cut(file, "/"); found {
		return folder + "/"
	}
	return "the top folder"
}
