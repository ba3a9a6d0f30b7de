package install

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

// Env is a user's environment and the changes that are made to it.
type Env struct {
	User    toolchain.User
	changes toolchain.User
}

// Get returns a variable as it now stands.
func (e *Env) Get(name string) string { return slices.Concat(e.User, e.changes).Getenv(name) }

// Set changes a variable.
func (e *Env) Set(name, value string) {
	if e.Get(name) != value {
		e.changes = append(e.changes, name+"="+value)
	}
}

// SetAll changes a variable for each NAME=value entry.
func (e *Env) SetAll(entries []string) { e.changes = append(e.changes, entries...) }

// Prepend puts a folder first in a list of paths.
func (e *Env) Prepend(name, dir string) {
	list := append([]string{dir}, filepath.SplitList(e.Get(name))...)
	e.Set(name, strings.Join(list, string(filepath.ListSeparator)))
}

// Changes returns NAME=value entries, of which the last for a name holds.
func (e *Env) Changes() []string { return e.changes }

// Copy describes a copy of the project, so that an ecosystem can make commands there load its code and not the checkout's.
type Copy struct {
	// Root is where commands see the copy, and Files is what they see there.
	Root  string
	Files fs.FS
	// Dir is the folder that the commands run in, from the top.
	Dir string
	// Originals are the other places that installed packages may name as the project's. The first is the user's checkout.
	Originals []string
	// Packages are the copy's folders of that kind, from its top.
	Packages []string
	// IsCheckout is set for the user's own folder, whose code needs no redirecting. There is no Hook then.
	IsCheckout bool
	// Hook writes a file that commands can read into a folder of its own, and returns that folder.
	Hook func(folder, name, text string) string
}
