package window

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	// floodFiles is how many new files of one type in one folder are a program's output rather than somebody's writing.
	floodFiles = 500
	// floodSamples is how many of them are shown, with at most sampleBytes of each.
	floodSamples = 3
	sampleBytes  = 1500
)

// outputTypes are the extensions of the text files that programs leave behind. A type that is not known may be code, and is read in full.
const outputTypes = ".bak .bin .cache .csv .dat .data .dump .err .htm .html .json .jsonl .lcov .log .map .md .ndjson .orig .out .snap .svg .temp .tmp .trace .tsv .txt .xml"

// Diff is a patch as a reviewer gets it.
type Diff struct {
	Text string
	// Listed names each flood of files of which Text has the names and a few samples.
	Listed []string
	// Bulk names the new files of one folder, if they make up most of Text.
	Bulk string
}

// newFile is a file that a patch adds.
type newFile struct {
	path string
	// index is its place among the patch's files.
	index int
	// output is set for what a program may have left: data, as opposed to code, an executable, a link or a submodule.
	output bool
}

// Condense replaces each flood in a patch with a list of its names and a few samples. A flood is hundreds of new data files
// of one type in one top folder. Code, executables and changes to existing files are never part of one.
func Condense(patch string) Diff {
	files := splitBefore(patch, "diff --git ")
	added := newFiles(files)
	groups := map[string][]newFile{}
	for _, f := range added {
		if f.output {
			kind := strings.TrimSpace(typeOf(f.path) + " files in " + topFolder(f.path))
			groups[kind] = append(groups[kind], f)
		}
	}
	var diff Diff
	for _, kind := range slices.Sorted(maps.Keys(groups)) {
		if flood := groups[kind]; len(flood) >= floodFiles {
			title := fmt.Sprintf("%d new %s", len(flood), kind)
			diff.Listed = append(diff.Listed, title)
			listFlood(files, flood, title)
		}
	}
	diff.Text = strings.Join(files, "")
	diff.Bulk = bulkOf(files, added, len(diff.Text))
	return diff
}

func newFiles(files []string) (added []newFile) {
	for i, file := range files {
		title, rest, _ := strings.Cut(strings.TrimPrefix(file, "diff --git "), "\n")
		mode, isNew := strings.CutPrefix(rest, "new file mode ")
		if !isNew {
			continue
		}
		name := strings.TrimPrefix(title[len(title)/2:], " ") // the title has the name twice
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		}
		name = strings.TrimPrefix(name, "b/")
		hasNoText := !strings.Contains(rest, "\n@@ ")
		isData := hasNoText || typeOf(name) == "" || slices.Contains(strings.Fields(outputTypes), strings.ToLower(typeOf(name)))
		added = append(added, newFile{path: name, index: i, output: isData && strings.HasPrefix(mode, "100644")})
	}
	return added
}

// listFlood puts the flood's list and samples in the place of its first file, and empties the others.
func listFlood(files []string, flood []newFile, title string) {
	shapes := map[string][]string{}
	size := 0
	for _, f := range flood {
		shape := shapeOf(f.path)
		shapes[shape] = append(shapes[shape], f.path)
		size += len(files[f.index])
	}
	var text strings.Builder
	fmt.Fprintf(&text, "diff --git (%s)\n[Their diffs have %d bytes, so only their names and %d samples are shown. Read more of them if it matters. "+
		"If the task does not ask for them, they are stray and should be removed or ignored. In a name, # stands for a number.]\n", title, size, floodSamples)
	for _, shape := range slices.Sorted(maps.Keys(shapes)) {
		if names := shapes[shape]; len(names) > 1 {
			fmt.Fprintf(&text, "%q (%d files)\n", shape, len(names))
		} else {
			fmt.Fprintf(&text, "%q\n", names[0])
		}
	}
	for i := range floodSamples {
		sample := flood[i*(len(flood)-1)/(floodSamples-1)]
		text.WriteString(strings.TrimSuffix(CutMiddle(files[sample.index], sampleBytes), "\n") + "\n")
	}
	for _, f := range flood {
		files[f.index] = ""
	}
	files[flood[0].index] = text.String()
}

// bulkOf names the new files of the top folder that has more than half of the total bytes, if there is one.
func bulkOf(files []string, added []newFile, total int) string {
	sizes := map[string]int{}
	counts := map[string]int{}
	for _, f := range added {
		sizes[topFolder(f.path)] += len(files[f.index])
		counts[topFolder(f.path)]++
	}
	for folder, size := range sizes {
		switch {
		case 2*size <= total:
		case counts[folder] == 1:
			return "a new file in " + folder
		default:
			return fmt.Sprintf("%d new files in %s", counts[folder], folder)
		}
	}
	return ""
}

func topFolder(file string) string {
	if folder, _, found := strings.Cut(file, "/"); found {
		return folder + "/"
	}
	return "the top folder"
}

var numbers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[0-9a-f]{8,}|[0-9]+`) })

// shapeOf writes each number and hash in a name as #.
func shapeOf(name string) string { return numbers().ReplaceAllString(name, "#") }

// typeOf returns a name's extension. A number, as in "core.1234", is none.
func typeOf(file string) string {
	if ending := path.Ext(file); shapeOf(ending) != ".#" {
		return ending
	}
	return ""
}
