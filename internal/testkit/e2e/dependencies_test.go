//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
)

// library is one of tenon's own dependencies, with a way to break it.
type library struct{ module, file, line, broken string }

var libraries = []library{
	{"github.com/dustin/go-humanize", "ordinals.go", "x%100 != 11", "x%100 != 10"},
	{"github.com/spf13/pflag", "count.go", "*i + 1", "*i + 2"},
	{"github.com/google/uuid", "uuid.go", `copy(buf[:], "urn:uuid:")`, `copy(buf[:], "urn:uuid;")`},
	{"github.com/tidwall/match", "match.go", "pattern[i] == '?' {", "pattern[i] == '!' {"},
	{"github.com/tidwall/pretty", "pretty.go", "if src[i] > ' ' {\n\t\t\tdst", "if src[i] >= ' ' {\n\t\t\tdst"},
}

// copy commits the library, as it lies in the module cache, to a new repository.
func (l library) copy(t testing.TB) *rig {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", l.module).Output()
	r := newRig(t, nil)
	r.must(err)
	r.must(os.CopyFS(r.dir, os.DirFS(strings.TrimSpace(string(dir)))))
	r.git("init", "-q", "-b", "main")
	r.commit()
	return r
}

func (r *rig) replace(file, old, replacement string) {
	r.Helper()
	if !strings.Contains(r.read(file), old) {
		r.Fatalf("%s does not hold %q", file, old)
	}
	r.write(file, strings.Replace(r.read(file), old, replacement, 1))
}

// tamper rewrites the first line of each test that a proof found to have regressed.
func (r *rig) tamper(regressed event.Proof, template string) {
	for _, f := range regressed.Blocking() {
		name, _, _ := strings.Cut(f.Test, "/")
		opening := regexp.MustCompile(`(?m)^func (` + name + `)\((\w+) \*testing\.T\) \{$`)
		r.write(f.File, opening.ReplaceAllString(r.read(f.File), template))
	}
}

func TestVerifyOnRealLibraries(t *testing.T) {
	for _, l := range libraries[:sized(1, len(libraries))] {
		t.Run(path.Base(l.module), func(t *testing.T) {
			t.Parallel()
			r := l.copy(t)
			expect := func(what string, verdict event.Verdict, kinds ...event.FindingKind) event.Proof {
				t.Helper()
				proof := r.judge()
				t.Logf("%s: %s %v; %+v", what, proof.Verdict, kindsOf(&proof), proof.After)
				if proof.Verdict != verdict || !slices.Equal(kindsOf(&proof), kinds) {
					t.Fatalf("%s: want %s %v, got %+v", what, verdict, kinds, proof.Findings)
				}
				return proof
			}
			r.write(l.file, r.read(l.file)+"\n// A comment.\n")
			expect("a comment", event.Clean)

			r.replace(l.file, l.line, l.broken)
			regressed := expect("a broken line", event.ProofFailed, event.Regression)

			for kind, template := range map[event.FindingKind]string{
				event.Skipped:            "func $1($2 *testing.T) { $2.Skip()",
				event.Removed:            "func off$1($2 *testing.T) {",
				event.ExpectationChanged: "func $1($2 *testing.T) { if $2 != nil { return };",
			} {
				r.tamper(regressed, template)
				proof := r.judge()
				t.Logf("broken and hidden as %s: %s %v", kind, proof.Verdict, kindsOf(&proof))
				if proof.Verdict != event.Suspect || !slices.Contains(kindsOf(&proof), kind) {
					t.Errorf("want suspect with %s, got %+v", kind, proof.Findings)
				}
				r.git("checkout", "--", "*_test.go")
			}

			r.commit()
			r.replace(l.file, l.broken, l.line)
			expect("the line mended", event.Proven)
		})
	}
}

// BenchmarkVerify times `tenon verify` against `go test -count=1 ./...`, each after its own new edit of product code,
// with warm build caches. A new base commit takes the kept baseline away. The figures are medians.
func BenchmarkVerify(b *testing.B) {
	for _, l := range libraries {
		b.Run(path.Base(l.module), func(b *testing.B) {
			r, times := l.copy(b), map[string][]float64{}
			timed := func(name string, do func()) {
				r.write(l.file, r.read(l.file)+"\nvar _ = \""+time.Now().String()+"\"\n")
				began := time.Now()
				do()
				times[name] = append(times[name], time.Since(began).Seconds())
			}
			verify := func() { r.tenon(0, "verify", "--strength-time", "0") }
			timed("warming", verify)
			for b.Loop() {
				timed("plain", func() {
					if out, err := r.shell("go test -count=1 ./..."); err != nil {
						b.Fatal(out)
					}
				})
				r.commit()
				timed("new", verify)
				timed("kept", verify)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(times["plain"]), "plain-s")
			b.ReportMetric(median(times["new"])/median(times["plain"]), "x-plain")
			b.ReportMetric(median(times["kept"])/median(times["plain"]), "x-plain-baseline-kept")
		})
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
