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
	for _, moved := range c.BaseChanges {
		own, known := (*s)[moved.Path]
		own.Before = moved.After
		if known && own.Before != own.After {
			(*s)[moved.Path] = own
		} else {
			delete(*s, moved.Path)
		}
	}
}

// Paths lists the changed files in order. It is never nil.
func (s ChangeSet) Paths() []string {
	paths := slices.AppendSeq(make([]string, 0, len(s)), maps.Keys(s))
	slices.Sort(paths)
	return paths
}

// outsideChanges are the files that someone else changed during a run. The value is true for one whose change is not
// in the base, and so shows in the run's diff if the run changes that file too.
type outsideChanges map[string]bool

func (o *outsideChanges) note(path string, outsideBase bool) {
	if *o == nil {
		*o = outsideChanges{}
	}
	(*o)[path] = (*o)[path] || outsideBase
}

func (o *outsideChanges) addCheckpoint(c *Checkpoint) {
	if !c.Outside {
		return
	}
	inBase := map[string]bool{}
	for _, change := range c.BaseChanges {
		inBase[change.Path] = true
	}
	for _, change := range c.Changes {
		o.note(change.Path, !inBase[change.Path])
	}
}

// paths returns all the files in order, and those of the run's own files whose diff holds someone else's change.
func (o *outsideChanges) paths(own []string) (all, mixed []string) {
	for _, path := range own {
		if (*o)[path] {
			mixed = append(mixed, path)
		}
	}
	return slices.Sorted(maps.Keys(*o)), mixed
}
