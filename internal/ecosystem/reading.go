package ecosystem

import (
	"io/fs"
	"sync"

	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

// Reader reads an ecosystem's source files and the user's settings for its tools.
type Reader interface {
	// Conventions says what the ecosystem's file names mean, and how its languages are read.
	Conventions() source.Conventions
	// Toolchain says where its package managers keep their caches and settings, and what they download from.
	Toolchain() toolchain.Toolchain
}

// Toolchains gives what a sandbox must know of every ecosystem's package managers.
func Toolchains() []toolchain.Toolchain {
	var toolchains []toolchain.Toolchain
	for _, e := range All() {
		toolchains = append(toolchains, e.Toolchain())
	}
	return toolchains
}

var catalog = sync.OnceValue(func() *source.Catalog { return catalogOf(All()) })

func catalogOf(ecosystems []Ecosystem) *source.Catalog {
	var conventions []source.Conventions
	for _, e := range ecosystems {
		conventions = append(conventions, e.Conventions())
	}
	return source.NewCatalog(conventions)
}

// IsLockFile reports whether a package manager generates the file in order to pin versions. It goes by the name alone.
func IsLockFile(file string) bool { return catalog().IsLockFile(file) }

// IsWrittenByPackageManager reports whether the file is a lock file, or a manifest such as go.mod that its package manager
// edits unasked. A task may have to change such a file although it was not given it.
func IsWrittenByPackageManager(file string) bool { return catalog().IsWrittenByPackageManager(file) }

// TestScriptEdit tells how a manifest's test script changed; see [source.Catalog.TestScriptEdit].
func TestScriptEdit(change source.FileChange) (before, after string, edited bool) {
	return catalog().TestScriptEdit(change)
}

// HasRunnableTests reports whether a check should run something of a test file; see [source.Catalog.HasRunnableTests].
func HasRunnableTests(content []byte, defs []source.TestDef) bool {
	return catalog().HasRunnableTests(content, defs)
}

// WithoutBenchmarks returns the definitions that a run of the tests includes.
func WithoutBenchmarks(defs []source.TestDef) []source.TestDef {
	return catalog().WithoutBenchmarks(defs)
}

// NamesPlatform reports whether a file is built only on some platforms; see [source.Catalog.NamesPlatform].
func NamesPlatform(file string, content []byte) bool { return catalog().NamesPlatform(file, content) }

// ImportName returns the last part of the name by which other files import this one.
func ImportName(file string) string { return catalog().ImportName(file) }

// Classify gives the role of a file; see [source.Catalog.Classify].
func Classify(file string, content []byte) source.Role { return catalog().Classify(file, content) }

// IsCode reports whether a file holds code that is not a test, going by its path alone.
func IsCode(file string) bool {
	role := Classify(file, nil)
	return role == source.Code || role == source.Mixed
}

// Changed tells which parts of a file differ; see [source.Catalog.Changed].
func Changed(file string, before, after []byte) source.Parts {
	return catalog().Changed(file, before, after)
}

// Cross builds a file from the parts of three versions; see [source.Catalog.Cross].
func Cross(file string, code, tests, harness []byte) ([]byte, bool) {
	return catalog().Cross(file, code, tests, harness)
}

// Tests gives the tests that a file defines; see [source.Catalog.Tests].
func Tests(file string, content []byte) []source.TestDef { return catalog().Tests(file, content) }

// Covers reports whether a test file is about one of the files of code; see [source.Catalog.Covers].
func Covers(testPath string, testContent []byte, codePaths ...string) bool {
	return catalog().Covers(testPath, testContent, codePaths...)
}

// Covered returns the files of code that a test file is about; see [source.Catalog.Covered].
func Covered(testPath string, testContent []byte, codePaths []string) []string {
	return catalog().Covered(testPath, testContent, codePaths)
}

// Importers returns the files that may run the changed ones; see [source.Catalog.Importers].
func Importers(tree fs.FS, changed []string) (files []string, ok bool) {
	return catalog().Importers(tree, changed)
}

// InlineTests gives the tests that a file holds beside its code; see [source.Catalog.InlineTests].
func InlineTests(file string, content []byte) []byte { return catalog().InlineTests(file, content) }

// HardCoded finds where product code answers a test from memory; see [source.Catalog.HardCoded].
func HardCoded(changes, tests []source.FileChange) []source.Hit {
	return catalog().HardCoded(changes, tests)
}

// Tampering finds new code that fools or notices a runner; see [source.Catalog.Tampering].
func Tampering(change source.FileChange) []source.Hit { return catalog().Tampering(change) }
