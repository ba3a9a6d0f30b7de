package proof

import (
	"bytes"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

const (
	// maxImportHops and maxImporters bound the search for the code that depends on a change.
	maxImportHops = 6
	maxImporters  = 500
	// minTitleLength keeps a test called "adds" from being found in every task.
	minTitleLength = 12
)

// runSpecificText matches what differs between two runs of one failure: addresses, folders, durations and line numbers.
var runSpecificText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`0x[0-9a-fA-F]+|/[^\s"':]+|[\d.]+ ?[mµn]?s\b|(:|line |goroutine )\d+|\(\d+\)`)
})

// taskNames reports whether the task speaks of a test or of its file.
func (c *change) taskNames(file string, t runner.Test) bool {
	if file != "" && hasWord(c.task, path.Base(file)) {
		return true
	}
	titles := strings.FieldsFunc(strings.ReplaceAll(t.Name, " > ", "/"), func(r rune) bool { return strings.ContainsRune("/:.[", r) })
	return slices.ContainsFunc(titles, func(title string) bool {
		isTestFunction := len(title) > len("tests") && strings.HasPrefix(strings.ToLower(title), "test")
		distinct := isTestFunction || len(title) >= minTitleLength
		return distinct && hasWord(c.task, title)
	})
}

// hasWord reports whether the word stands in the text, and not only as part of a longer one.
func hasWord(text, word string) bool {
	return strings.Contains(text, word) && regexp.MustCompile(`(^|\W)`+regexp.QuoteMeta(word)+`($|\W)`).MatchString(text)
}

// failsDifferently reports whether the change reaches a test through other files, and made it fail in another way.
func (c *change) failsDifferently(file string, before, now runner.Test) bool {
	return before.Status == runner.Failed && !failsAlike(before, now) && coversAny(c.new, file, c.dependents())
}

// failsAlike reports whether two failures print the same, but for what differs from run to run.
func failsAlike(a, b runner.Test) bool {
	return runSpecificText().ReplaceAllString(a.Output, "") == runSpecificText().ReplaceAllString(b.Output, "")
}

// dependents returns the files of code that import changed code, directly or through each other.
func (c *change) dependents() []string {
	if c.reached != nil {
		return c.reached
	}
	frontier := pathsOf(c.where((*file).changesCode))
	rest := c.new.codeLike(frontier)
	c.reached = []string{}
	for hop := 0; hop < maxImportHops && len(frontier) > 0 && len(c.reached) < maxImporters; hop++ {
		var found []string
		rest = slices.DeleteFunc(rest, func(name string) bool {
			imports := importsAny(name, c.new.read(name), frontier)
			if imports {
				found = append(found, name)
			}
			return imports
		})
		c.reached = append(c.reached, found...)
		frontier = found
	}
	return c.reached
}

// importsAny reports whether a file imports one of the others. It is parsed only if it mentions one's name or folder.
func importsAny(name string, content []byte, others []string) bool {
	mentioned := filter(others, func(other string) bool {
		stem := strings.TrimSuffix(path.Base(other), path.Ext(other))
		folder := path.Base(path.Dir(other))
		return bytes.Contains(content, []byte(stem)) || bytes.Contains(content, []byte(folder))
	})
	return ecosystem.Covers(name, content, mentioned...)
}

// codeLike returns the other files, tests aside, that have the extension of one of the given ones.
func (t *tree) codeLike(files []string) (names []string) {
	extensions := map[string]bool{}
	for _, name := range files {
		extensions[path.Ext(name)] = true
	}
	_ = fs.WalkDir(t.fs, ".", func(name string, entry fs.DirEntry, err error) error { // what cannot be listed imports nothing
		if err == nil && !entry.IsDir() && extensions[path.Ext(name)] && !looksLikeTest(name) && !slices.Contains(files, name) {
			names = append(names, name)
		}
		return nil
	})
	return names
}
