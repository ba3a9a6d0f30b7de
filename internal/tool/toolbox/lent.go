package toolbox

import (
	"path/filepath"

	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/tool"
)

// Lent is a folder that is empty on disk, and in which commands see another one. The zero value is none.
type Lent struct {
	// Folder lies in the checkout Root, and Source has the same place in the checkout Origin.
	Folder, Root   string
	Source, Origin string
}

// followLoans follows a path's links as commands would. If it ends in a lent folder, it returns that and the path in its
// Source. Otherwise it returns a path that can be used as any other.
func (b *Box) followLoans(path string, forWriting bool) (Lent, string, error) {
	for hops := 0; b.opts.Lent != nil && hops < maxLinks; hops++ {
		target, err := followLinks(b.absolute(path))
		if err != nil {
			return Lent{}, path, nil //nolint:nilerr // locate reports it, in a model's terms
		}
		lent, err := b.opts.Lent(target, forWriting)
		if err != nil || lent.Folder == "" {
			return Lent{}, path, err
		}
		below, _ := paths.Below(lent.Folder, target)
		if path, err = followLinks(filepath.Join(lent.Source, below)); err != nil || paths.Within(lent.Source, path) {
			return lent, path, cause(err)
		}
		if below, leadsBack := paths.Below(lent.Origin, path); leadsBack {
			path = filepath.Join(lent.Root, below)
		}
	}
	return Lent{}, path, nil
}

// locateLent opens for reading the file at source, which the model knows by path.
func (b *Box) locateLent(lent Lent, source, path string) (at place, err error) {
	at = place{box: b, name: filepath.ToSlash(b.absolute(path)), top: lent.Source, shownAt: lent.Folder}
	if name, inside := paths.Below(b.opts.Dir, b.absolute(path)); inside {
		at.name = filepath.ToSlash(name)
	}
	at.real, _ = paths.Below(lent.Source, source)
	if why, hidden := at.hides(at.real); hidden {
		return at, tool.DeniedError(why)
	}
	at.root, err = openWithoutLinks(lent.Source)
	return at, at.Explain(err)
}
