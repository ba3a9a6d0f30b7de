package golang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// listGoFunctions lists the functions in the test files of the packages that ./... means in a module.
func listGoFunctions(tree fs.FS, module string) (found []runner.Test) {
	// An error ends the list early, and the caller then reports the tests that it lacks as missing.
	_ = fs.WalkDir(tree, module, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != module && isOutsideModule(tree, name):
			return fs.SkipDir
		case strings.HasSuffix(name, "_test.go"):
			for _, function := range functionsIn(tree, name) {
				found = append(found, runner.Test{Unit: path.Dir(name), Name: function})
			}
		}
		return nil
	})
	return found
}

// isOutsideModule reports whether ./... leaves out a folder that lies below a module.
func isOutsideModule(tree fs.FS, dir string) bool {
	base := path.Base(dir)
	isIgnored := runner.OneOf(base, "testdata", "vendor") || runner.HasAnyPrefix(base, ".", "_")
	return isIgnored || runner.Exists(tree, path.Join(dir, "go.mod"))
}

// functionsIn names a file's functions, without its methods. Of a file that does not parse it names as many as can be
// read, so that the package is run and shows the error.
func functionsIn(tree fs.FS, name string) (names []string) {
	content, err := fs.ReadFile(tree, name)
	if err != nil {
		return nil
	}
	file, _ := parser.ParseFile(token.NewFileSet(), name, content, parser.SkipObjectResolution)
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Recv == nil {
			names = append(names, f.Name.Name)
		}
	}
	return names
}
