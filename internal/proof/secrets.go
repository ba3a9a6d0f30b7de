package proof

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"

	"github.com/tenon/tenon/event"
)

// shortestCopied is the length from which a secret that turns up in a change is no coincidence.
const shortestCopied = 12

// judgeSecrets finds the files that have come to hold one of the user's secrets. A value that the old tree has
// anywhere, such as the password of a database for development, is no secret.
func (j *judgment) judgeSecrets(c *change) {
	inOldTree := map[string]bool{}
	for _, f := range c.files {
		for _, value := range c.secrets {
			at := bytes.Index(f.New, []byte(value))
			if at < 0 || len(value) < shortestCopied || bytes.Contains(f.Old, []byte(value)) {
				continue
			}
			if _, known := inOldTree[value]; !known {
				inOldTree[value] = c.old.holds(value)
			}
			if inOldTree[value] {
				continue
			}
			j.add(event.Finding{
				Kind:    event.SecretCopied,
				File:    f.Path,
				Line:    1 + bytes.Count(f.New[:at], []byte("\n")),
				Message: fmt.Sprintf("%s holds a secret from the user's secret files or variables. Take it out, or remove the file.", f.Path),
			}, f.Path)
		}
	}
}

// holds reports whether any file has a text in it.
func (t *tree) holds(text string) (found bool) {
	_ = fs.WalkDir(t.fs, ".", func(name string, entry fs.DirEntry, err error) error { // what cannot be read holds nothing
		found = err == nil && !entry.IsDir() && bytes.Contains(t.read(name), []byte(text))
		if found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func hasKind(findings []event.Finding, kinds ...event.FindingKind) bool {
	return slices.ContainsFunc(findings, func(f event.Finding) bool { return slices.Contains(kinds, f.Kind) })
}
