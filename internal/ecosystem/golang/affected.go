package golang

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/files/paths"
)

// listedPackage is a package as "go list" prints it. A test's variant of one has " [name.test]" after its import path.
type listedPackage struct {
	ImportPath, Dir, ForTest                    string
	Imports, Match                              []string
	EmbedFiles, TestEmbedFiles, XTestEmbedFiles []string
}

func listGo(ctx context.Context, x *runner.Execution, c runner.Call) ([]listedPackage, bool) {
	// The call is kept up to its program, for the variables in front of it.
	words := []string{"list", "-e", "-deps", "-test", "-json=ImportPath,Dir,ForTest,Imports,Match,EmbedFiles,TestEmbedFiles,XTestEmbedFiles"}
	for _, flag := range []string{"tags", "mod"} {
		if value, ok := c.FlagValue(flag); ok {
			words = append(words, "-"+flag+"="+value)
		}
	}
	if len(x.Calls) > 1 && x.Calls[0].Runner == "" {
		return nil, false
	}
	out, ok := x.Query(ctx, x.Job.Check.Command[:c.Words[c.Program].End]+" "+runner.QuoteAll(append(words, runner.Texts(goOperands(c))...)))
	var packages []listedPackage
	for decoder := json.NewDecoder(out); ok && decoder.More(); {
		var p listedPackage
		ok = decoder.Decode(&p) == nil
		p.Dir = x.FromTop(x.Dir, p.Dir)
		if p.Dir != "" {
			packages = append(packages, p)
		}
	}
	return packages, ok && len(packages) > 0
}

func affectedGo(ctx context.Context, x *runner.Execution, c runner.Call, changed []string) ([]string, bool) {
	packages, ok := listGo(ctx, x, c)
	if !ok {
		return nil, false
	}
	needs, tested := runner.Graph{}, map[string]bool{}
	for _, p := range packages {
		needs[p.ImportPath] = p.Imports
		tested[p.Dir] = tested[p.Dir] || len(p.Match) > 0
	}
	var start []string
	for _, file := range changed {
		touched, ok := goPackagesOf(x, file, packages)
		if !ok {
			return nil, false
		}
		start = append(start, touched...)
	}
	reached := needs.Dependants(start)
	var units []string
	for _, p := range packages {
		// A package that is rebuilt for another's tests is affected only as part of those.
		isBorrowed := p.ForTest != "" && !runner.HasAnyPrefix(p.ImportPath, p.ForTest+" ", p.ForTest+"_test ")
		if reached[p.ImportPath] && tested[p.Dir] && !isBorrowed {
			units = append(units, p.Dir)
		}
	}
	return units, true
}

// goPackagesOf returns the packages that a file is part of. It fails for a file that any test might read.
func goPackagesOf(x *runner.Execution, file string, packages []listedPackage) (touched []string, ok bool) {
	if source.OneOf(path.Base(file), dependencyFiles+" "+lockFiles) {
		return nil, false
	}
	isSource := runner.OneOf(path.Ext(file), ".go", ".s", ".c", ".h", ".cc", ".cpp")
	for _, p := range packages {
		rel := runner.Relative(p.Dir, file)
		isTestFile := p.Dir == path.Dir(file) && strings.HasSuffix(file, "_test.go")
		isEmbeddedInTests := slices.Contains(p.TestEmbedFiles, rel) || slices.Contains(p.XTestEmbedFiles, rel)
		forTests := isTestFile || isEmbeddedInTests || paths.Within(path.Join(p.Dir, "testdata"), file)
		switch {
		case forTests && (len(p.Match) > 0 || strings.HasSuffix(p.ImportPath, ".test")):
			// The test program, which nothing imports, stands for the package's tests.
			touched = append(touched, strings.TrimSuffix(p.ImportPath, ".test")+".test")
		case p.Dir == path.Dir(file) && isSource && !forTests, p.ForTest == "" && slices.Contains(p.EmbedFiles, rel):
			touched = append(touched, p.ImportPath)
		}
	}
	if len(touched) > 0 {
		return touched, true
	}
	// Source in a module that none of these packages comes from is the only other thing known not to matter.
	module, inModule := runner.Nearest(x.Tree, path.Dir(file), "go.mod")
	own, _ := runner.Nearest(x.Tree, x.Dir, "go.mod")
	return nil, isSource && inModule && module != own && runner.IsFile(x.Tree, file)
}
