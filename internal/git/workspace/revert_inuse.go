package workspace

import (
	"strings"

	"github.com/tenon/tenon/internal/files/inuse"
)

// companionSuffixes name the files that SQLite keeps beside a database. They hold rows, and fit only that version of it.
var companionSuffixes = []string{"-wal", "-shm", "-journal"}

const whyInUse = "another program has it open; close that, and undo again with --to"

// leaveWhatIsInUse takes out of the plan the files that another process has open, which would lose what it has written
// or writes next. A database and its companions are put back together or not at all.
func (r *reverter) leaveWhatIsInUse(paths []string) {
	var candidates []string
	for _, path := range paths {
		if f := r.files[path]; f.changes() || f.clash != "" {
			for _, member := range withCompanions(path) {
				candidates = append(candidates, onDisk(r.root, member))
			}
		}
	}
	open := inuse.Among(candidates)
	for _, path := range paths {
		f := r.files[path]
		if !f.changes() && f.clash == "" {
			continue
		}
		for _, member := range withCompanions(path) {
			switch {
			case open[onDisk(r.root, member)]:
				f.clash = ""
				f.left = whyInUse
			case member != path && !f.stays() && r.isLeftAsItIs(member):
				f.left = "it belongs with " + member + ", which stays as it is"
			}
		}
	}
}

// isLeftAsItIs reports whether a file exists that the plan would have to put back, and does not or cannot.
func (r *reverter) isLeftAsItIs(path string) bool {
	if f := r.files[path]; f != nil {
		return f.stays()
	}
	return enclosing(r.now.unsaved, path) != "" && r.exists(path)
}

// withCompanions returns the names that a database and its companions would have, if path were one of them.
func withCompanions(path string) []string {
	database := path
	for _, suffix := range companionSuffixes {
		database = strings.TrimSuffix(database, suffix)
	}
	members := []string{database}
	for _, suffix := range companionSuffixes {
		members = append(members, database+suffix)
	}
	return members
}
