// Package ecosystem is the table of the languages and toolchains that tenon knows. Each has one folder below this one,
// and nothing outside those folders needs to name it. To add one, write its folder and give it a line in All.
//
// An ecosystem describes itself in four vocabularies: package runner for its checks (checks.go here), package source for
// its files (reading.go), package install for its dependencies (packages.go), and package mutant for breaking its code. The
// functions of this package merge those descriptions, so a caller asks a question once for all languages. toy_test.go shows
// the least that one needs.
package ecosystem

import (
	"sync"

	"github.com/tenon/tenon/internal/ecosystem/cmake"
	"github.com/tenon/tenon/internal/ecosystem/golang"
	"github.com/tenon/tenon/internal/ecosystem/javascript"
	"github.com/tenon/tenon/internal/ecosystem/jvm"
	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/php"
	"github.com/tenon/tenon/internal/ecosystem/python"
	"github.com/tenon/tenon/internal/ecosystem/ruby"
	"github.com/tenon/tenon/internal/ecosystem/rust"
	"github.com/tenon/tenon/internal/ecosystem/shell"
)

// Ecosystem is all that tenon knows of one language and its tools.
type Ecosystem interface {
	Checker
	Reader
	Installer
}

// Breaker is an Ecosystem whose functions can be broken. Without it, a change is only taken back hunk by hunk.
type Breaker interface {
	Dialects() []*mutant.Dialect
}

// Dialects returns the dialects of all ecosystems.
var Dialects = sync.OnceValue(func() (all mutant.Dialects) {
	for _, e := range All() {
		if breaker, ok := e.(Breaker); ok {
			all = append(all, breaker.Dialects()...)
		}
	}
	return all
})

// All lists the ecosystems. Shell comes last, since it looks for checks only where no other found any.
func All() []Ecosystem {
	return []Ecosystem{
		golang.Ecosystem{},
		python.Ecosystem{},
		javascript.Ecosystem{},
		rust.Ecosystem{},
		jvm.Ecosystem{},
		ruby.Ecosystem{},
		php.Ecosystem{},
		cmake.Ecosystem{},
		shell.Ecosystem{},
	}
}

// collect joins one list from each ecosystem's description, in the order of All.
func collect[T any](descriptions []T, list func(T) []string) (all []string) {
	for _, description := range descriptions {
		all = append(all, list(description)...)
	}
	return all
}
