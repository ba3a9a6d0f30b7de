// Package ignored decides which of a checkout's ignored files come along into a copy. All of them do, as they were at the
// start, but for secrets, harness files, and build output that would carry one tree's code into another.
package ignored

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/git/workspace"
)

// Reason completes "PATH was left out, as it ...".
type Reason string

// The reasons.
const (
	Secret  Reason = "may hold secrets"
	Harness Reason = "is a test, or steers tests, and will not be committed"
	Output  Reason = "is build output"
	Changed Reason = "was changed during the run"
	Large   Reason = "is large"
)

// LeftOut is an ignored file or folder that copies do not get.
type LeftOut struct {
	Path string
	Why  Reason
}

// Rules say what comes along from one checkout.
type Rules struct {
	// Checkout is an absolute path, and Tracked holds the files of it that are not ignored.
	Checkout string
	Tracked  fs.FS
	// Keep lists paths, from the top, that come along whatever they are.
	Keep []string
	// Hidden, if set, reports whether commands may not read an absolute path.
	Hidden func(string) bool
}

// decision is what the rules say of one path.
type decision struct {
	// subject is the path, or the folder above it that decides.
	subject string
	kind    install.Kind
	why     Reason
}

// comesAlong reports whether copies get the path. They get no cache, although no reason is given for that.
func (r decision) comesAlong() bool { return r.why == "" && r.kind != install.Cache }

func (r Rules) onDisk(name string) string { return filepath.Join(r.Checkout, filepath.FromSlash(name)) }

func (r Rules) keeps(name string) bool {
	return slices.ContainsFunc(r.Keep, func(kept string) bool { return paths.Within(kept, name) })
}

// rule decides on one path. It goes by the outermost ignored folder above it that is packages, a cache or build output,
// and otherwise by the path itself.
func (r Rules) rule(name string, isDir bool) decision {
	if r.Hidden != nil && r.Hidden(r.onDisk(name)) {
		return decision{subject: name, why: Secret}
	}
	checkout := os.DirFS(r.Checkout)
	inPackages := false
	for _, above := range slices.Backward(runner.Upwards(name)) {
		kind := install.Plain
		if above != "." {
			kind = ecosystem.KindOf(checkout, above)
		}
		switch {
		case kind == install.Plain:
		case above != name && install.Has(r.Tracked, above):
			inPackages = inPackages || kind == install.Packages
		case kind == install.Packages:
			return decision{subject: above, kind: kind}
		case r.keeps(name):
			// The user asked for it, although it is a cache or build output.
		case kind == install.Cache:
			return decision{subject: above, kind: kind}
		case !inPackages:
			return decision{subject: above, why: Output}
		}
	}
	if inPackages {
		return decision{subject: name, kind: install.Packages}
	}
	return decision{subject: name, why: r.reasonAgainst(name, isDir)}
}

func (r Rules) reasonAgainst(name string, isDir bool) Reason {
	if r.keeps(name) {
		return ""
	}
	if slices.ContainsFunc(strings.Split(name, "/"), workspace.LooksSecret) && !workspace.IsPublic(r.onDisk(name)) {
		return Secret
	}
	if role := ecosystem.Classify(name, []byte{}); !isDir && (role == source.Harness || role == source.Test) {
		return Harness
	}
	return ""
}

// IsSource reports whether an ignored file is product code or a test's helper, which a change could come to need.
func IsSource(name string) bool {
	role := ecosystem.Classify(name, []byte{})
	return (role == source.Code || role == source.Fixture) && !strings.HasPrefix(path.Base(name), ".")
}

func byPath(a, b LeftOut) int { return cmp.Compare(a.Path, b.Path) }
