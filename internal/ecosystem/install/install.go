// Package install is the vocabulary in which an ecosystem describes its dependencies: where a checkout keeps them, which
// files of a tree decide them, and how to install them elsewhere. It runs nothing.
package install

import (
	"io/fs"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

// Kind says what an ignored file or folder is.
type Kind int

// The kinds. Where ecosystems disagree, the later one wins.
const (
	// Plain is whatever no ecosystem claims.
	Plain Kind = iota
	// Output was built from the checkout's code, and would carry that code into another tree.
	Output
	// Packages are installed dependencies.
	Packages
	// Cache is made again by its tool when it is missing.
	Cache
)

// Footprint describes what an ecosystem's tools leave in and around a checkout. Names are patterns for path.Match.
type Footprint struct {
	// Programs are the runners and tools that use the ecosystem's packages.
	Programs []string
	// Packages, Output and Caches are base names. Inside a folder of packages, only Caches apply.
	Packages, Output, Caches []string
	// Builders maps a name in Output that people also give to their data to the files beside it that show it to be output.
	Builders map[string][]string
	// KindOf, if set, decides the paths whose names are not enough.
	KindOf func(checkout fs.FS, name string) Kind
	// VersionFiles tell a version manager which toolchain to use in their folder and below it.
	VersionFiles []string
	// KeptBuilds maps a manifest's name to the folders beside it that may outlast a test run, since their tool notices
	// every change to the sources. A folder after a "!" may not, even if it is another manifest's or lies in one that may.
	KeptBuilds map[string][]string
	// UnsearchedFolders contain installed packages, whose own manifests make no Project. They are plain names.
	UnsearchedFolders []string
	// PathManifests are the files that may name, by its path, a package or a configuration that the build needs.
	PathManifests []string
	// RecordsPaths, if set, reports whether an installed file may contain the absolute path of the checkout.
	RecordsPaths func(file string) bool
	// ToolPathVariables name the tools or their settings by path, and SearchPathVariables list the folders from which code is loaded.
	ToolPathVariables, SearchPathVariables []string
}

// Project is a folder whose dependencies one tool provides.
type Project struct {
	// Dir is from the top of the tree.
	Dir string
	// Tool names the package manager.
	Tool string
	// Digest stands for the dependency entries and lock files, and for whatever else the install builds from.
	Digest string
	// Find says what the user has installed.
	Find func(Machine) Found
	// Recipe says how to install into a folder of tenon's. Its error says why that cannot be done, and the cure.
	Recipe func(Machine, Target) (Recipe, error)
	// Update, if set, is a command that brings Found.Folders up to date where they lie, and changes no file of the tree.
	Update string
	// Lacks, if set, reports whether a result may be due to packages that the user has not installed.
	Lacks func(Found, runner.Result) bool
	// Inherited is set if projects in the folders below can use these packages too.
	Inherited bool
	// Fetches is set for a tool that gets each tree's dependencies by itself, into a cache that all projects share. Its
	// Recipe has no Script, and only keeps the tool from a cache that the run has changed: it moves the cache to the folder
	// in Target.Downloads that has the tool's name in lower case.
	Fetches bool
}

// Machine is the user's side of things.
type Machine struct {
	// Checkout is the absolute path of the user's folder.
	Checkout string
	// Packages are its ignored folders of that kind, from its top.
	Packages []string
	User     toolchain.User
}

// Found is what the user has installed for a Project.
type Found struct {
	// Missing is set if the checks cannot work without an install.
	Missing bool
	// Needless is set if the product uses no packages and the user has installed none, so that the checks run on the
	// machine's own tools whatever the tree declares.
	Needless bool
	// Folders are those of Machine.Packages that belong to the project.
	Folders []string
	// Outside are the absolute paths of installed packages elsewhere that a run's commands can write.
	Outside []string
}

// Target is where an install goes.
type Target struct {
	// Folder is the install's own, and keeps its path. What the install adds to the tree is kept as well.
	Folder string
	// Downloads is a folder that all of tenon's installs share, and that no model can write.
	Downloads string
	Found     Found
	// Tainted is set if the run has changed what the user had installed, so that nothing may be taken from that.
	Tainted bool
}

// Recipe is one install.
type Recipe struct {
	// Script runs in the project's folder, in a copy of the tree.
	Script string
	// Seeds lists the folders of the checkout that the copy starts with.
	Seeds []string
	// Settings lists ignored files of the checkout that name registries. The copy gets them without their credentials.
	Settings []string
	// Replaces is set if the checks must not see Found.Folders beside the install.
	Replaces bool
	// Generates is set if the install also writes files that are no packages, and that the checks need.
	Generates bool
	// Toolchain lists programs by path. A change to one calls for a new install.
	Toolchain []string
	// Use, if set, makes commands use the install.
	Use func(*Env)
}
