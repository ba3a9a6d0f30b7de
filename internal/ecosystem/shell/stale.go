package shell

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// compiledExtensions are those of the sources from which make builds programs, going by their times alone.
var compiledExtensions = strings.Fields("c h cc hh cpp hpp cxx hxx m s S f90 go zig java")

// renewSources makes the sources newer than any program that came along from the checkout, ignored or not. Otherwise make
// would call a program up to date that was built from other code, and run that or nothing.
func renewSources(x *runner.Execution) string {
	check := x.Job.Check
	hasMakefile := slices.ContainsFunc(check.Scripts, func(file string) bool { return slices.Contains(makefileNames, path.Base(file)) })
	if !hasMakefile || !x.Wrapped || check.Kind == runner.KindLint {
		return ""
	}
	return "(cd " + runner.Quote(filepath.ToSlash(x.Job.Root)) + ` && find . \( -name '.?*' -o -name node_modules -o -name site-packages \) -prune -o ` +
		`-type f \( -name '*.` + strings.Join(compiledExtensions, "' -o -name '*.") + `' \) -exec touch {} +) 2>/dev/null; `
}
