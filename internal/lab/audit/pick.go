package audit

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// pick narrows a check to the claims where that cannot lose one: Go's to the functions that they name, and a
// file-by-file runner's to the files that they name, if all do.
func (a *auditor) pick(tree fs.FS, check runner.Check) (selection runner.Selection, wanted bool) {
	if ecosystem.RunnerOf(check).Packages {
		selection.Tests = a.goTestsIn(tree, check.Dir)
		return selection, len(selection.Tests) > 0
	}
	for _, test := range a.Tests {
		if test.Status == Planned {
			continue
		}
		file, _, placed := strings.Cut(test.Name, placeMark)
		file = a.fromTop(file)
		info, err := fs.Stat(tree, file)
		switch {
		case !placed || err != nil || info.IsDir():
			return runner.Selection{}, true
		case within(check.Dir, file) && slices.Contains(ecosystem.RunnerOf(check).Extensions, path.Ext(file)):
			selection.Units = append(selection.Units, file)
		case ecosystem.RunnerOf(check).Extensions == nil:
			return runner.Selection{}, true
		}
	}
	return selection, len(selection.Units) > 0
}

func within(dir, name string) bool { return dir == "." || strings.HasPrefix(name, dir+"/") }

// goTestsIn finds the claimed functions among the packages that ./... means in a module.
func (a *auditor) goTestsIn(tree fs.FS, module string) (found []runner.Test) {
	claimed := map[string]bool{}
	for _, test := range a.Tests {
		for name := range strings.SplitSeq(test.Name, placeMark) {
			function, _, _ := strings.Cut(name, "/")
			claimed[function] = claimed[function] || test.Status != Planned
		}
	}
	_ = fs.WalkDir(tree, module, func(name string, entry fs.DirEntry, err error) error { // what cannot be read is reported as missing
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != module && outsideModule(tree, name):
			return fs.SkipDir
		case strings.HasSuffix(name, "_test.go"):
			for _, function := range functionsIn(tree, name) {
				if claimed[function] {
					found = append(found, runner.Test{Unit: path.Dir(name), Name: function})
				}
			}
		}
		return nil
	})
	return found
}

func outsideModule(tree fs.FS, dir string) bool {
	_, err := fs.Stat(tree, path.Join(dir, "go.mod"))
	base := path.Base(dir)
	return err == nil || base == "testdata" || base == "vendor" || base[0] == '.' || base[0] == '_'
}

// functionsIn gives what can be read of a file that does not parse, so that its package is run and shows the error.
func functionsIn(tree fs.FS, name string) (names []string) {
	source, err := fs.ReadFile(tree, name)
	if err != nil {
		return nil
	}
	file, _ := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Recv == nil {
			names = append(names, f.Name.Name)
		}
	}
	return names
}
