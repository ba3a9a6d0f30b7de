package golang

import (
	"bytes"
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// goTestFile splits a Go test file. Its harness is its hooks: TestMain, init, and the functions
// that take a *testing.M.
type goTestFile struct{}

type goFile struct {
	*ast.File
	src []byte
}

func parseGo(content []byte) (goFile, bool) {
	if content == nil || len(content) > source.MaxSource {
		return goFile{File: &ast.File{}}, content == nil
	}
	file, err := parser.ParseFile(gotoken.NewFileSet(), "", content, parser.SkipObjectResolution)
	return goFile{file, content}, err == nil
}

func (f goFile) cut(n ast.Node) source.Edit {
	return source.Edit{Start: int(n.Pos() - f.FileStart), End: min(int(n.End()-f.FileStart), len(f.src))}
}

func (f goFile) text(n ast.Node) []byte {
	e := f.cut(n)
	return f.src[e.Start:e.End]
}

func (f goFile) isHook(decl ast.Decl) bool {
	fn, ok := decl.(*ast.FuncDecl)
	return ok && fn.Recv == nil && (fn.Name.Name == "init" || bytes.Contains(f.text(fn.Type.Params), []byte("*testing.M")))
}

func goTestRole(content []byte) source.Role {
	if !bytes.Contains(content, []byte("testing.M")) && !bytes.Contains(content, []byte("init")) {
		return source.Test
	}
	if f, ok := parseGo(content); ok && slices.ContainsFunc(f.Decls, f.isHook) {
		return source.Mixed
	}
	return source.Test
}

func (goTestFile) Split(content []byte) (source.Gists, bool) {
	f, ok := parseGo(content)
	if !ok {
		// A file that does not parse runs no hook, so all of it counts as tests.
		return source.Gists{Tests: source.PlainText(content)}, true
	}
	var tests, harness strings.Builder
	for _, decl := range f.Decls {
		if gen, ok := decl.(*ast.GenDecl); ok && gen.Tok == gotoken.IMPORT {
			continue
		}
		part := &tests
		if f.isHook(decl) {
			part = &harness
		}
		u := source.Parse(goLanguage(), f.text(decl))
		part.WriteString(u.Gist(u.All()) + "\n")
	}
	// An import belongs to the part that uses it; the parts' own code already tells which.
	hookNames := f.namesUsed(true)
	testNames := f.namesUsed(false)
	var imports []string
	for _, spec := range f.Imports {
		if name := importName(spec); testNames[name] || !hookNames[name] {
			imports = append(imports, name+spec.Path.Value)
		}
	}
	slices.Sort(imports)
	if tests.Len() > 0 || len(imports) > 0 {
		tests.WriteString(f.Name.Name + strings.Join(imports, " ") + source.Parse(goLanguage(), content).Directives(0, len(content)))
	}
	return source.Gists{Tests: tests.String(), Harness: harness.String()}, true
}

// namesUsed gives the identifiers in the hooks, or in all the other declarations.
func (f goFile) namesUsed(inHooks bool) map[string]bool {
	names := map[string]bool{}
	for _, decl := range f.Decls {
		if f.isHook(decl) == inHooks {
			addNames(names, decl)
		}
	}
	return names
}

// addNames adds the identifiers that n uses, and for the x of each x.y also "x.".
func addNames(names map[string]bool, n ast.Node) {
	ast.Inspect(n, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ImportSpec:
			return false
		case *ast.Ident:
			names[n.Name] = true
		case *ast.SelectorExpr:
			if x, ok := n.X.(*ast.Ident); ok {
				names[x.Name+"."] = true
			}
		}
		return true
	})
}

// importName guesses from its path the qualifier, with its dot, by which an import is used.
func importName(spec *ast.ImportSpec) string {
	if spec.Name != nil {
		return spec.Name.Name + "."
	}
	imported := source.Unquote(spec.Path.Value)
	name := path.Base(imported)
	if _, err := strconv.Atoi(strings.TrimPrefix(name, "v")); err == nil {
		name = path.Base(path.Dir(imported))
	}
	name = strings.TrimPrefix(name, "go-")
	return name[:source.WordSize(name)] + "."
}

func (g goTestFile) Cross(_, tests, harness []byte) ([]byte, bool) {
	own, _ := g.Split(tests)
	wanted, _ := g.Split(harness)
	if own.Harness == wanted.Harness {
		return tests, true
	}
	if wanted.Harness == "" && own.Tests == "" {
		return nil, true
	}
	host, okTests := parseGo(tests)
	donor, okHarness := parseGo(harness)
	if !okTests || !okHarness {
		return nil, false
	}
	if tests == nil {
		host, _ = parseGo(append(slices.Clone(harness[:donor.cut(donor.Name).End]), '\n'))
	}
	return host.withHooksOf(donor), true
}

func (f goFile) withHooksOf(donor goFile) []byte {
	var edits []source.Edit
	declared := map[string]bool{}
	for _, decl := range f.Decls {
		if f.isHook(decl) {
			edits = append(edits, f.cut(decl))
			continue
		}
		for _, name := range declaredNames(decl) {
			declared[name] = true
		}
	}
	decls, needed := donor.hooksAndHelpers(declared)
	for _, decl := range decls {
		edits = append(edits, source.Edit{Start: len(f.src), End: len(f.src), Text: "\n" + string(donor.text(decl)) + "\n"})
	}
	used := f.namesUsed(false)
	usedByHooks := f.namesUsed(true)
	maps.Copy(used, needed)
	for _, spec := range f.Imports {
		name := importName(spec)
		delete(needed, name)
		if usedByHooks[name] && !used[name] {
			e := f.cut(spec)
			e.Text = "_ " + spec.Path.Value
			edits = append(edits, e)
		}
	}
	for _, spec := range donor.Imports {
		at := f.cut(f.Name).End
		if needed[importName(spec)] {
			edits = append(edits, source.Edit{Start: at, End: at, Text: "; import " + string(donor.text(spec))})
		}
	}
	return source.ApplyEdits(f.src, edits)
}

// hooksAndHelpers gives the hooks, the declarations that they need beyond those already
// declared, and the names that all of these use.
func (f goFile) hooksAndHelpers(declared map[string]bool) ([]ast.Decl, map[string]bool) {
	needed, taken := map[string]bool{}, map[ast.Decl]bool{}
	for range source.MaxNesting {
		count := len(taken)
		for _, decl := range f.Decls {
			missing := slices.ContainsFunc(declaredNames(decl), func(name string) bool { return needed[name] && !declared[name] })
			if !taken[decl] && (missing || f.isHook(decl)) {
				taken[decl] = true
				addNames(needed, decl)
			}
		}
		if len(taken) == count {
			break
		}
	}
	return slices.DeleteFunc(slices.Clone(f.Decls), func(decl ast.Decl) bool { return !taken[decl] }), needed
}

// declaredNames gives the names that a declaration adds; for a method, those in its receiver's type.
func declaredNames(decl ast.Decl) []string {
	var names []string
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv == nil || len(decl.Recv.List) == 0 {
			return []string{decl.Name.Name}
		}
		receiver := map[string]bool{}
		addNames(receiver, decl.Recv.List[0].Type)
		return slices.Collect(maps.Keys(receiver))
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name.Name)
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					names = append(names, name.Name)
				}
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "_" })
}
