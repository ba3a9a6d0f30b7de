package source

import (
	"path"
	"slices"
	"strings"
)

// Role says what a file is for.
type Role string

// The roles of a file.
const (
	Code       Role = "code"       // the product, and whatever no other rule claims
	Test       Role = "test"       // defines tests
	Fixture    Role = "fixture"    // data, snapshots, helpers and mocks that tests use
	Harness    Role = "harness"    // decides how checks run
	Dependency Role = "dependency" // manifests, lock files and vendored code; travels with the code
	Mixed      Role = "mixed"      // holds more than one of code, tests and harness
	Other      Role = "other"      // documentation and repository housekeeping
)

// Classify gives the role of the file at a slash-separated path from the top of the tree.
// Content may be nil, and then only the path counts.
func (c *Catalog) Classify(file string, content []byte) Role {
	role := c.roleByPath(file)
	if inline := c.languageOf(file).Inline; inline != nil && inline.In == role && len(content) > 0 {
		return inline.Role(content)
	}
	return role
}

const (
	helperFolders = "testutil testutils testhelper testhelpers test-utils test_utils test-helpers test_helpers testsupport test-support"
	dataFolders   = "fixture fixtures snapshots golden goldens resources"
)

// location is a file's path, taken apart for the rules.
type location struct {
	file, name string
	folders    []string // from the top; a single dot for a file there
	inFolder   string   // the name with the folder that holds it
	lang       *Language
}

func (c *Catalog) locate(file string) location {
	at := location{file: file, name: path.Base(file), folders: strings.Split(path.Dir(file), "/"), lang: c.languageOf(file)}
	at.inFolder = at.folders[len(at.folders)-1] + "/" + at.name
	return at
}

// roleByPath gives a file its role without reading it. The order of the rules matters: the first that fits decides.
func (c *Catalog) roleByPath(file string) Role {
	at := c.locate(file)
	switch {
	case c.fixtureFolders.hasAny(at.folders):
		return Fixture
	case c.vendorFolders.hasAny(at.folders):
		return Dependency
	}
	below, inTests := c.belowTestFolder(at)
	hasTestName := Named(at.name, at.lang.TestNames)
	manifest, isManifest := c.manifestOf(file)
	switch {
	case c.fixtures.has(at.name):
		return Fixture
	case !inTests && !isManifest && !hasTestName && c.isDocumentation(at):
		return Other
	case c.isHarness(at), inTests && c.setup.has(at.name):
		return Harness
	case inTests && AnyNamed(below, dataFolders) && (!hasTestName || !at.lang.TestsAmongData):
		return Fixture
	case isManifest && inTests && manifest.BuildsTests:
		return Fixture
	case isManifest:
		return Mixed
	case c.dependencies.has(at.name), c.dependencyPaths.has(at.inFolder):
		return Dependency
	case hasTestName:
		return Test
	case inTests:
		return c.roleInTestFolder(at, below)
	case AnyNamed(at.folders, helperFolders):
		return Fixture
	case isProse(at), isHousekeeping(at):
		return Other
	}
	return Code
}

func (c *Catalog) isHarness(at location) bool {
	canBeHarness := !at.lang.NeverHarness && path.Ext(at.name) != ".md"
	if canBeHarness && c.harness.has(at.name) {
		return true
	}
	return c.harnessPaths.has(at.inFolder) || slices.ContainsFunc(c.harnessRules, func(claims func(string) bool) bool { return claims(at.file) })
}

// belowTestFolder gives the folders under the outermost one that holds tests.
func (c *Catalog) belowTestFolder(at location) ([]string, bool) {
	parent := "."
	for i, folder := range at.folders {
		mirrorsNamespaces := folder == at.lang.ProductFolder && !c.setup.has(at.name)
		if mirrorsNamespaces || c.productPaths.has(parent+"/"+folder) {
			return nil, false
		}
		containsTests := func(rule TestFolder) bool {
			fitsParent := rule.Under == "" || rule.Under == parent
			fitsFile := rule.ForFiles == "" || Named(at.name, rule.ForFiles)
			return fitsParent && fitsFile && Named(folder, rule.Named)
		}
		if c.anyTestFolder.has(folder) && slices.ContainsFunc(c.testFolders, containsTests) {
			return at.folders[i+1:], true
		}
		parent = folder
	}
	return nil, false
}

func (c *Catalog) roleInTestFolder(at location, below []string) Role {
	if Named(at.name, "README README.* LICENSE* .gitignore .gitattributes .editorconfig") {
		return Other
	}
	isHelper := !at.lang.TestsAreClasses && (c.helpers.hasAny(below) || c.helpers.has(at.name))
	if !isHelper && Named(at.name, at.lang.TestsInFolders) {
		return Test
	}
	return Fixture
}
