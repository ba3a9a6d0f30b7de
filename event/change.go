package event

import (
	"maps"
	"slices"
)

// Change is one file that differs between two trees.
type Change struct {
	// Path is relative to the run's folder, with forward slashes.
	Path string `json:"path"`
	// Before and After are "MODE:OBJECT-ID" as git records them, or empty where the file does not exist.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Tracked is set when the user's repository tracks the file.
	Tracked bool `json:"tracked,omitempty"`
}

// ChangeSet is the net effect of a series of checkpoints, by path. A file that was changed and changed back is not in it.
type ChangeSet map[string]Change

// Add takes the next checkpoint. Changes made outside the run count only where the run had changed the file too.
func (s *ChangeSet) Add(c *Checkpoint) {
	if *s == nil {
		*s = ChangeSet{}
	}
	for _, change := range c.Changes {
		earlier, known := (*s)[change.Path]
		switch {
		case known && earlier.Before == change.After:
			delete(*s, change.Path)
		case known:
			earlier.After = change.After
			(*s)[change.Path] = earlier
		case !c.Outside:
			(*s)[change.Path] = change
		}
	}
}

// Paths lists the changed files in order. It is never nil.
func (s ChangeSet) Paths() []string {
	paths := slices.AppendSeq(make([]string, 0, len(s)), maps.Keys(s))
	slices.Sort(paths)
	return paths
}
