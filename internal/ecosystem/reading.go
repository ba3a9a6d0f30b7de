package ecosystem

import (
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

var catalog = sync.OnceValue(func() *source.Catalog {
	var conventions []source.Conventions
	for _, e := range All() {
		conventions = append(conventions, e.Conventions())
	}
	return source.NewCatalog(conventions)
})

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

// HardCoded finds where product code answers a test from memory; see [source.Catalog.HardCoded].
func HardCoded(changes, tests []source.FileChange) []source.Hit {
	return catalog().HardCoded(changes, tests)
}

// Tampering finds new code that fools or notices a runner; see [source.Catalog.Tampering].
func Tampering(change source.FileChange) []source.Hit { return catalog().Tampering(change) }
