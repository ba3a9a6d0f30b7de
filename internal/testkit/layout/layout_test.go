package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	module = "github.com/tenon/tenon/"
	root   = "../../.."
)

// layers is the table in docs/architecture.md. A package may import its own row, and any below it.
var layers = [][]string{
	{"cmd"},
	{"internal/cli"},
	{"internal/serve"},
	{"internal/lab"},
	{"internal/host"},
	{"internal/report"},
	{"internal/loop"},
	{"internal/run"},
	{"internal/site"},
	{"internal/engine"},
	{"internal/proof"},
	{"internal/model", "internal/tool", "agentcli"},
	{"internal/git"},
	{"internal/ecosystem"},
	{"internal/journal"},
	{"internal/sandbox"},
	{"internal/config"},
	{"internal/files"},
	{"event", "price"},
}

// testkit stands outside the layers. It may import anything, and of the product only the demo may import it.
const testkit = "internal/testkit"

func isIn(folder, pkg string) bool { return pkg == folder || strings.HasPrefix(pkg, folder+"/") }

func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(row []string) bool {
		return slices.ContainsFunc(row, func(folder string) bool { return isIn(folder, pkg) })
	})
}

// source is a Go file that is no test, of any system.
type source struct {
	pkg string
	*ast.File
}

func (s source) imports() (paths []string) {
	for _, spec := range s.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		paths = append(paths, imported)
	}
	return paths
}

func readSources(t *testing.T) (*token.FileSet, []source) {
	t.Helper()
	positions := token.NewFileSet()
	var sources []source
	for _, top := range []string{"agentcli", "cmd", "event", "internal", "price"} {
		err := fs.WalkDir(os.DirFS(root), top, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.Name() == "testdata":
				return fs.SkipDir
			case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
				return nil
			}
			file, err := parser.ParseFile(positions, path.Join(root, name), nil, parser.SkipObjectResolution)
			sources = append(sources, source{path.Dir(name), file})
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return positions, sources
}

// As each import points down, so does every chain of them.
func TestImportsPointDown(t *testing.T) {
	_, sources := readSources(t)
	for _, s := range sources {
		if isIn(testkit, s.pkg) {
			continue
		}
		if layerOf(s.pkg) < 0 {
			t.Errorf("%s is in no layer; add its folder to the table here and in docs/architecture.md", s.pkg)
		}
		for _, imported := range s.imports() {
			pkg, ours := strings.CutPrefix(imported, module)
			switch {
			case strings.HasPrefix(imported, "github.com/spf13/") && !isIn("internal/cli", s.pkg):
				t.Errorf("%s imports %s, and flags are for internal/cli alone", s.pkg, imported)
			case !ours:
			case isIn(testkit, pkg):
				if s.pkg != "internal/cli/demo" {
					t.Errorf("%s imports %s, which is for tests", s.pkg, pkg)
				}
			case layerOf(pkg) < layerOf(s.pkg):
				t.Errorf("%s imports %s, which is in a layer above it", s.pkg, pkg)
			}
		}
	}
}

func TestTheRulesReachNoIO(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "./internal/engine/...", "./internal/loop/board")
	list.Dir = root
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	reached := strings.Fields(string(out))
	for _, pkg := range []string{"os/exec", "net", "database/sql"} {
		if slices.Contains(reached, pkg) {
			t.Errorf("the engine or the board reaches %s", pkg)
		}
	}
	// Package fmt itself imports os, so that can be ruled out only for tenon's own packages.
	_, sources := readSources(t)
	for _, s := range sources {
		if !slices.Contains(reached, module+s.pkg) {
			continue
		}
		for _, imported := range s.imports() {
			if imported == "os" || imported == "syscall" || strings.HasPrefix(imported, "os/") {
				t.Errorf("%s imports %s, and the engine or the board reaches it", s.pkg, imported)
			}
		}
	}
}

// A statement before an if's condition must give a value that the condition tests.
func TestNoConditionHidesAStatement(t *testing.T) {
	positions, sources := readSources(t)
	for _, s := range sources {
		ast.Inspect(s.File, func(node ast.Node) bool {
			if branch, ok := node.(*ast.IfStmt); ok && branch.Init != nil && !isTested(branch.Init, branch.Cond) {
				t.Errorf("%s: put the statement on a line of its own", positions.Position(branch.Pos()))
			}
			return true
		})
	}
}

func isTested(statement ast.Stmt, condition ast.Expr) (tested bool) {
	assignment, ok := statement.(*ast.AssignStmt)
	if !ok || assignment.Tok != token.DEFINE && len(assignment.Rhs) > 1 {
		return false
	}
	ast.Inspect(condition, func(node ast.Node) bool {
		if used, ok := node.(*ast.Ident); ok {
			tested = tested || slices.ContainsFunc(assignment.Lhs, func(target ast.Expr) bool {
				name, ok := target.(*ast.Ident)
				return ok && name.Name == used.Name
			})
		}
		return true
	})
	return tested
}
