// Package backup keeps copies of files that a sandbox cannot keep commands from changing, and puts them back.
//
//	set := backup.New(backup.Options{Root: root, Dir: dir, Data: unrestorable})
//	set.Begin() // what has changed up to here is the user's, and is copied
//	// ... run a command, and wait until nothing of it is left ...
//	findings := set.End()
//	findings = set.Settle() // before the files are judged
//	set.Close()
//
// Nobody can tell who made a change between Begin and End. So bytes that a copy replaces are kept, and a copy never
// replaces a file that another process has open.
package backup

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tenon/tenon/internal/files/stamp"
)

// Limits on the copies. A clone shares its blocks with the file, and does not count against MaxBytes.
const (
	MaxBytes = 2 << 30
	MaxFiles = 50_000
)

// Options say what a Set looks after. Paths are absolute, with their links resolved.
type Options struct {
	// Root is the folder from which findings name their paths.
	Root string
	// Dir holds the copies, and afterwards the bytes that findings point to. It is made at need.
	Dir string
	// Data are files and folders whose content must survive.
	Data []string
	// Controls, if set, lists the files and folders that decide what git runs. They need not exist.
	// Any change to them is taken back.
	Controls func() []Control
	// Skip, if set, names the paths to leave alone.
	Skip func(path string) bool
}

// Control is a file or folder that decides what git runs.
type Control struct {
	Path string
	// While is a path without which the control means nothing, such as its repository's HEAD.
	While string
}

// Outcome is what became of a path that changed while a command ran.
type Outcome int

// The outcomes.
const (
	// PutBack means that the data is as it was.
	PutBack Outcome = iota
	// TakenBack means that the control is as it was.
	TakenBack
	// Left means that the change stays, as it may be the user's or has destroyed nothing.
	Left
	// Lost means that the data is damaged, and could not be put back.
	Lost
)

// Finding is one Outcome.
type Finding struct {
	Outcome Outcome
	// Path is a path of the Options, or for a control a file in one. It is from Root if it lies there.
	Path string
	// Kept, if set, is where the bytes are that are not in place: the newer ones if the path is as it was, else the older.
	Kept string
}

// Set is the copies of one run. It is not safe for concurrent use.
type Set struct {
	options Options
	ledger
	// dirty is set while the ledger differs from the one on disk.
	dirty bool
}

// ledger is what a Set stores, so that another process can finish its work.
type ledger struct {
	Units   map[string]*unit
	Entries map[string]*entry
	// Made holds the paths in data folders that appeared while a command ran. They get no copies.
	Made map[string]bool
	// Active is set between Begin and End.
	Active bool
	// Copies counts the names that were given out, and Bytes the size of the copies that are no clones.
	Copies int
	Bytes  int64
}

// unit is one path of the Options.
type unit struct {
	Control bool
	While   string
	// InUse is set once another process had one of its files open, and Edited once it changed between commands.
	InUse, Edited bool
	// Scanned is set once its files have been listed.
	Scanned bool
}

// entry is a file, folder or link as it should be.
type entry struct {
	Unit string
	Mode fs.FileMode
	// Stamp is that of the file when it was copied, and Seen that of the newest look at it.
	Stamp, Seen stamp.Stamp
	Owner       owner
	Link        string
	// Copy is the path of its copy, or "". Cost is what that counts against MaxBytes.
	Copy string
	Cost int64
	// Alias is a hard link to a file that another process has open, or "". That very file can then get its name back.
	Alias string
	// Changed is set while a command's change waits for Settle, and Mixed once the user has changed the file after that.
	Changed, Mixed bool
	// Named is set once a finding has said that the file's changes stay.
	Named bool
}

// New returns a Set. It touches no file before Refresh or Begin.
func New(o Options) *Set {
	s := &Set{options: o, ledger: ledger{Units: map[string]*unit{}, Entries: map[string]*entry{}, Made: map[string]bool{}}}
	for _, path := range o.Data {
		s.Units[path] = &unit{}
	}
	return s
}

// Add makes a path part of the Data, from the next Refresh or Begin on.
func (s *Set) Add(path string) {
	s.Units[path] = &unit{}
	s.dirty = true
}

func (s *Set) copiesDir() string  { return filepath.Join(s.options.Dir, "copies") }
func (s *Set) ledgerPath() string { return filepath.Join(s.copiesDir(), "ledger") }

// Begin is Refresh, and then counts changes as those of commands until End.
func (s *Set) Begin() error {
	if s.Active {
		return nil
	}
	s.refresh()
	s.Active = true
	s.dirty = true
	return s.store()
}

// Refresh copies what has no copy yet, and what the user has changed. Between Begin and End it does nothing.
func (s *Set) Refresh() error {
	if !s.Active {
		s.refresh()
	}
	return s.store()
}

// End puts back what was removed or cut short since Begin, and the controls. Other changes stay until Settle, so that
// the next command finds them. Call it only when no process of a command is left.
func (s *Set) End() []Finding {
	if !s.Active || len(s.Entries) > MaxFiles {
		return nil // so many files are looked at only by Settle
	}
	return s.check(&pass{})
}

// Settle is End, and puts back the other changes too.
func (s *Set) Settle() []Finding {
	if !s.Active && !s.hasChanged() {
		return nil
	}
	if !s.Active {
		s.refresh()
	}
	return s.check(&pass{last: true})
}

func (s *Set) hasChanged() bool {
	for _, e := range s.Entries {
		if e.Changed {
			return true
		}
	}
	return false
}

// Uncopied returns the data that has a file without a copy.
func (s *Set) Uncopied() map[string]bool {
	found := map[string]bool{}
	for _, e := range s.Entries {
		if e.Mode.IsRegular() && e.Copy == "" && !s.Units[e.Unit].Control {
			found[e.Unit] = true
		}
	}
	return found
}

// Close frees the copies, unless Recover will need them. What findings point to stays.
func (s *Set) Close() {
	if !s.Active && !s.hasChanged() {
		s.free()
	}
}

func (s *Set) free() {
	_ = os.RemoveAll(s.copiesDir()) // what is left is removed with the run's folder
	_ = os.Remove(s.options.Dir)    // it stays if it holds kept bytes
}

// Recover finishes the work of a Set whose process died, and frees its copies. The user may have worked on since, so it
// puts data back only where the file is gone or empty.
func Recover(root, dir string) []Finding {
	s := New(Options{Root: root, Dir: dir})
	data, err := os.ReadFile(s.ledgerPath())
	if errors.Is(err, fs.ErrNotExist) {
		s.free()
		return nil
	}
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&s.ledger) != nil {
		return nil
	}
	defer s.free()
	if !s.Active {
		s.noteUsersChanges()
	}
	return s.check(&pass{last: true, late: s.Active, pendingOnly: !s.Active})
}

// store writes the ledger if it has changed. It uses gob, since a file's name need not be UTF-8.
func (s *Set) store() error {
	if !s.dirty || len(s.Units) == 0 {
		return nil
	}
	var data bytes.Buffer
	if err := errors.Join(gob.NewEncoder(&data).Encode(s.ledger), os.MkdirAll(s.copiesDir(), 0o700)); err != nil {
		return err
	}
	partial := s.ledgerPath() + ".partial"
	if err := os.WriteFile(partial, data.Bytes(), 0o600); err != nil {
		return err
	}
	s.dirty = false
	return os.Rename(partial, s.ledgerPath())
}
