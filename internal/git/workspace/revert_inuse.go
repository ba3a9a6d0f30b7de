package workspace

import (
	"github.com/tenon/tenon/internal/files/inuse"
)

const whyInUse = "another program has it open; close that, and undo again with --to 0"

// leaveWhatIsInUse takes out of the plan the files that another process has open, which would lose what it has written
// or writes next. A database and its journals are put back together or not at all.
func (r *reverter) leaveWhatIsInUse(paths []string) {
	open := inuse.New()
	for _, path := range paths {
		f := r.files[path]
		if isFolderPath(path) || !f.changes() && f.clash == "" {
			continue
		}
		database, _ := inuse.DatabaseOf(path)
		for _, member := range append(inuse.Journals(database), database) {
			switch {
			case open.HasAnywhere(onDisk(r.root, member)):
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
