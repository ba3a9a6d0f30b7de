package source

import (
	"cmp"
	"path"
	"strings"
)

// Catalog is the conventions of all ecosystems, merged for look-up. It is safe for concurrent use.
type Catalog struct {
	languages map[string]*Language // by extension
	named     map[string]*Language // by the whole name
	unknown   *Language
	data      *Language // reads the numbers and strings of most data files

	vendorFolders, fixtureFolders, productPaths, anyTestFolder         nameSet
	dependencies, dependencyPaths, harness, harnessPaths, docsSettings nameSet
	setup, helpers, fixtures, hashCommented, runnerVariables           nameSet

	lockFiles, toolEdited                            nameSet
	indexNames                                       string
	benchmarkPrefixes, programMarks, buildConditions []string

	testFolders             []TestFolder
	manifests               []Manifest
	harnessRules            []func(file string) bool
	runners, failureWaivers []string
}

// NewCatalog merges the conventions of ecosystems with those that all have in common.
func NewCatalog(ecosystems []Conventions) *Catalog {
	c := &Catalog{languages: map[string]*Language{}, named: map[string]*Language{}, unknown: &Language{}}
	c.data = c.unknown
	for _, conventions := range append([]Conventions{commonConventions()}, ecosystems...) {
		c.add(conventions)
	}
	return c
}

func (c *Catalog) add(e Conventions) {
	for _, lang := range e.Languages {
		for extension := range strings.FieldsSeq(lang.Extensions) {
			c.languages[extension] = lang
		}
		for name := range strings.FieldsSeq(lang.Names) {
			c.named[name] = lang
		}
		if lang.Commands {
			c.data = lang
		}
	}
	c.vendorFolders.add(e.VendorFolders)
	c.fixtureFolders.add(e.FixtureFolders)
	c.productPaths.add(e.ProductPaths)
	c.dependencies.add(e.Dependencies)
	c.dependencies.add(e.LockFiles)
	c.lockFiles.add(e.LockFiles)
	c.toolEdited.add(e.ToolEdited)
	c.dependencyPaths.add(e.DependencyPaths)
	c.harness.add(e.Harness)
	c.harnessPaths.add(e.HarnessPaths)
	c.docsSettings.add(e.DocsSettings)
	c.setup.add(e.Setup)
	c.helpers.add(e.Helpers)
	c.fixtures.add(e.Fixtures)
	c.hashCommented.add(e.HashCommented)
	c.runnerVariables.add(e.RunnerVariables)
	for _, folder := range e.TestFolders {
		c.anyTestFolder.add(folder.Named)
	}
	c.testFolders = append(c.testFolders, e.TestFolders...)
	c.manifests = append(c.manifests, e.Manifests...)
	c.runners = append(c.runners, e.Runners...)
	c.failureWaivers = append(c.failureWaivers, e.FailureWaivers...)
	c.indexNames = strings.TrimSpace(c.indexNames + " " + e.IndexNames)
	c.benchmarkPrefixes = append(c.benchmarkPrefixes, e.BenchmarkPrefixes...)
	c.programMarks = append(c.programMarks, e.ProgramMarks...)
	c.buildConditions = append(c.buildConditions, e.BuildConditions...)
	if e.IsHarness != nil {
		c.harnessRules = append(c.harnessRules, e.IsHarness)
	}
}

// languageOf returns a file's language. For a file in no known language it returns one that has no traits, and never nil.
func (c *Catalog) languageOf(file string) *Language {
	return cmp.Or(c.named[path.Base(file)], c.languages[path.Ext(file)], c.unknown)
}

func (c *Catalog) manifestOf(file string) (Manifest, bool) {
	name := path.Base(file)
	for _, manifest := range c.manifests {
		if Named(name, manifest.Names) {
			return manifest, true
		}
	}
	return Manifest{}, false
}
