package site

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

// checkoutEnv returns the variables that make commands in the user's own folder use the packages that a proof uses.
func (s *Site) checkoutEnv() []string {
	files := os.DirFS(s.Files.Root)
	dir := path.Clean(s.Files.Prefix())
	env := &install.Env{User: s.machine.Environ}
	ecosystem.Enter(install.Copy{
		Root: s.Files.Root, Files: files, Dir: dir, Originals: []string{s.Files.Root}, Packages: packagesNear(files, dir), IsCheckout: true,
	}, env)
	return env.Changes()
}

// packagesNear finds the folders of packages in dir, above it and one level below it. A wider search would delay every start.
func packagesNear(files fs.FS, dir string) (packages []string) {
	const mostSearched = 50
	// look notes the packages in a folder, and returns its other folders.
	look := func(folder string) (others []string) {
		entries, _ := fs.ReadDir(files, folder) // one that cannot be read has none
		for _, e := range entries {
			switch name := path.Join(folder, e.Name()); {
			case e.Type().IsRegular() || e.Name() == ".git":
			case ecosystem.KindOf(files, name) == install.Packages:
				packages = append(packages, name)
			default:
				others = append(others, name)
			}
		}
		return others
	}
	for _, folder := range runner.Upwards(dir) {
		if below := look(folder); folder == dir && len(packages) == 0 && len(below) <= mostSearched {
			for _, child := range below {
				look(child)
			}
		}
	}
	return packages
}

// onAgentsPath returns a workplace's variables, with what they put before the user's PATH put before a CLI's own, which may guard git.
func onAgentsPath(changes, users, agents []string) []string {
	changed := proc.Getenv(changes)("PATH")
	added, isPrepended := strings.CutSuffix(changed, proc.Getenv(users)("PATH"))
	if changed == "" || !isPrepended {
		return changes
	}
	return append(slices.Clone(changes), "PATH="+added+proc.Getenv(agents)("PATH"))
}
