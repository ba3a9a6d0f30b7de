package ecosystem

import (
	"slices"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

// toy is an ecosystem that nothing else in tenon has heard of.
type toy struct{}

func (toy) Detect(s runner.Survey) (checks []runner.Check) {
	for _, dir := range s.DirsWith("toy.project") {
		checks = append(checks, s.Check(runner.KindTest, dir, "toytest --all"))
	}
	return checks
}

func (toy) Kit() runner.Kit {
	return runner.Kit{
		Name:           "toy",
		Runners:        []runner.Runner{{Name: "toytest", Recognise: runner.Named("toytest")}},
		Manifests:      []string{"toy.project"},
		ForeignFolders: []string{"toybox"},
	}
}

func (toy) Conventions() source.Conventions {
	return source.Conventions{
		Languages:     []*source.Language{{Extensions: ".toy", TestNames: "*.check.toy"}},
		VendorFolders: "toybox",
		Dependencies:  "toy.project",
		LockFiles:     "toy.pins",
		Harness:       "toytest.conf",
	}
}

func (toy) Toolchain() toolchain.Toolchain          { return toolchain.Toolchain{} }
func (toy) Footprint() install.Footprint            { return install.Footprint{} }
func (toy) Projects(install.Tree) []install.Project { return nil }
func (toy) Enter(install.Copy, *install.Env)        {}

// withToy is All with the one line that a new ecosystem adds to it.
func withToy() []Ecosystem { return slices.Insert(All(), 0, Ecosystem(toy{})) }

func TestANewEcosystemsChecksAreDetected(t *testing.T) {
	tree := fstest.MapFS{
		"cart/toy.project":            {},
		"cart/toybox/tax/toy.project": {},
		"shop/Makefile":               {Data: []byte("test:\n\ttoytest\n")},
	}
	want := []runner.Check{
		{Kind: runner.KindTest, Runner: "toytest", Dir: "cart", Command: "toytest --all"},
		{Kind: runner.KindTest, Runner: "toytest", Dir: "shop", Command: "make test", Scripts: []string{"shop/Makefile"}},
	}
	got := detect(withToy(), kitsOf(withToy()).Survey(tree))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestANewEcosystemsFilesAreClassified(t *testing.T) {
	files := catalogOf(withToy())
	for file, want := range map[string]source.Role{
		"cart.toy":             source.Code,
		"cart.check.toy":       source.Test,
		"toytest.conf":         source.Harness,
		"toy.project":          source.Dependency,
		"toy.pins":             source.Dependency,
		"toybox/tax.check.toy": source.Dependency,
	} {
		if got := files.Classify(file, nil); got != want {
			t.Errorf("%s is %s, want %s", file, got, want)
		}
	}
	if !files.IsLockFile("cart/toy.pins") || IsLockFile("cart/toy.pins") {
		t.Error("toy.pins should be a lock file with the toy ecosystem, and only with it")
	}
}
