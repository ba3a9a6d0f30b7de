package sandbox

import (
	"io"
	"path/filepath"
)

// History says how to keep the hidden files that git has recorded from commands. The zero value changes nothing.
type History struct {
	// Objects, if set, is a folder of the repository's objects without the hidden files' content.
	Objects string
	// Hidden lists the folders of objects that have such content.
	Hidden []string
	// Mark, if set, has git pass over the hidden files in the index at a path, so that they do not look deleted.
	Mark func(index string) error
	// Lock, if set, keeps Objects from being removed until it is closed.
	Lock io.Closer
}

const whyHistory = "holds git's copies of hidden files"

// openHistory returns the Area's History, and keeps it until the Box is closed.
func (b *Box) openHistory() (History, error) {
	if b.area.History == nil {
		return History{}, nil
	}
	history, err := b.area.History()
	if history.Lock != nil {
		b.release = append(b.release, history.Lock)
	}
	return history, err
}

// hideHistory shows the objects that commands may read, and hides the others.
func (b *Box) hideHistory(l *layout, history History) error {
	if history.Objects != "" {
		l.rules.reveal(history.Objects)
	}
	mounts := b.area.mountRules()
	for _, folder := range history.Hidden {
		folder = resolve(folder)
		coveredByCopy := mounts.find(folder).source != ""
		coveredByView := l.git != nil && b.confiner.level.isolates && folder == filepath.Join(l.git.Dir, "objects")
		// The user who makes a git directory writable wants git to work on it.
		madeWritable := leadsTo(b.confiner.settings.AllowWrite, filepath.Dir(folder))
		if !coveredByCopy && !coveredByView && !madeWritable {
			l.rules = append(l.rules, rule{path: folder, access: noAccess, why: whyHistory})
		}
	}
	if l.git == nil || history.Mark == nil {
		return nil
	}
	return history.Mark(filepath.Join(l.git.Path, "index"))
}
