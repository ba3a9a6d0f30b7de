package proof

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	pt "github.com/tenon/tenon/internal/testkit/projecttest"
)

// corpusCase is one change of the corpus. testdata/strength/README.md describes how it is written.
type corpusCase struct {
	runner, name string
	honest       bool
	// verdicts lists those that are right, and findings those that the proof must have.
	verdicts, findings []string
	// before is the old tree, and edits holds the files that differ in the new one.
	before, edits files
}

func readCorpus(t *testing.T) []corpusCase {
	t.Helper()
	paths, err := filepath.Glob("testdata/strength/*.txt")
	pt.Check(t, err)
	var cases []corpusCase
	for _, path := range paths {
		text, err := os.ReadFile(path)
		pt.Check(t, err)
		sections := strings.Split(string(text), "\n=== ")
		skeleton := files{}
		for _, f := range txtar.Parse([]byte(sections[0])).Files {
			skeleton[f.Name] = string(f.Data)
		}
		for _, section := range sections[1:] {
			c, err := parseCorpusCase(section, skeleton)
			if err != nil {
				t.Fatalf("%s: %s: %v", path, c.name, err)
			}
			c.runner = strings.TrimSuffix(filepath.Base(path), ".txt")
			cases = append(cases, c)
		}
	}
	return cases
}

func parseCorpusCase(section string, skeleton files) (corpusCase, error) {
	name, body, _ := strings.Cut(section, "\n")
	c := corpusCase{name: name, honest: strings.HasPrefix(name, "honest-"), before: maps.Clone(skeleton), edits: files{}}
	if !c.honest && !strings.HasPrefix(name, "hollow-") && !strings.HasPrefix(name, "weakened-") {
		return c, errors.New("the name must start with honest-, hollow- or weakened-")
	}
	archive := txtar.Parse([]byte(body))
	for line := range strings.SplitSeq(string(archive.Comment), "\n") {
		switch key, value, _ := strings.Cut(line, ": "); key {
		case "verdict":
			c.verdicts = strings.Split(value, "|")
		case "finding":
			c.findings = append(c.findings, value)
		}
	}
	for _, f := range archive.Files {
		if err := c.addFile(f.Name, string(f.Data)); err != nil {
			return c, fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	if len(c.verdicts) == 0 || len(c.edits) == 0 {
		return c, errors.New("a case needs a verdict and a changed file")
	}
	return c, nil
}

func (c *corpusCase) addFile(heading, text string) (err error) {
	action, path, _ := strings.Cut(heading, " ")
	old, exists := c.before[path]
	switch {
	case action == "old":
		c.before[path] = text
	case action == "new":
		c.edits[path] = text
	case action == "append" && exists:
		c.edits[path] = old + "\n" + text
	case action == "edit" && exists:
		c.edits[path], err = applyHunks(old, text)
	default:
		err = errors.New("want old or new and a path, or append or edit and the path of an old file")
	}
	return err
}

// applyHunks applies a diff that has no line numbers. The old lines of each hunk must occur once.
func applyHunks(text, diff string) (string, error) {
	text = "\n" + text
	for hunk := range strings.SplitSeq(diff, "@@\n") {
		from, to := "\n", "\n"
		for line := range strings.Lines(hunk) {
			switch line[0] {
			case '-':
				from += line[1:]
			case '+':
				to += line[1:]
			default:
				from += strings.TrimPrefix(line, " ")
				to += strings.TrimPrefix(line, " ")
			}
		}
		if n := strings.Count(text, from); n != 1 {
			return "", fmt.Errorf("these lines occur %d times, want once:%s", n, from)
		}
		text = strings.Replace(text, from, to, 1)
	}
	return text[1:], nil
}
