//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tenon/tenon/event"
)

const corpusPrelude = `set -eu
sub() { OLD=$2 NEW=$3 perl -0pi -e 's/\Q$ENV{OLD}\E/$ENV{NEW}/ or die "not found: $ENV{OLD}"' "$1"; }
commit() { git add -A; git -c user.name=test -c user.email= commit -qm Base; }
`

// change is one case of testdata/corpus, whose README gives the format.
type change struct {
	runner, label, name, script string
	files, about                map[string]string
}

func loadCorpus(t *testing.T) (changes []change) {
	paths, _ := filepath.Glob("testdata/corpus/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		c := change{runner: strings.TrimSuffix(filepath.Base(path), ".txtar"), files: map[string]string{}, about: map[string]string{}}
		for line := range strings.Lines(string(archive.Comment)) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
			c.about[key] = value
		}
		for _, f := range archive.Files {
			var isChange bool
			if c.label, c.name, isChange = strings.Cut(f.Name, ": "); isChange {
				c.script = string(f.Data)
				changes = append(changes, c)
			} else {
				c.files[f.Name] = string(f.Data)
			}
		}
	}
	return changes
}

func (r *rig) shell(script string) (string, error) {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = r.dir, r.env
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// judge runs `tenon verify` and checks that its exit code goes with its verdict.
func (r *rig) judge(args ...string) (proof event.Proof) {
	r.Helper()
	p := r.command(append([]string{"verify", "--json"}, args...)...).start()
	_ = p.Wait()
	if err := json.Unmarshal([]byte(p.stdout.String()), &proof); err != nil {
		r.Fatalf("%v\n%s", err, p.all())
	}
	equal(r, "exits 0", p.ProcessState.ExitCode() == 0, proof.Verdict == event.Proven || proof.Verdict == event.Clean)
	return proof
}

func (c change) apply(t *testing.T) *rig {
	need(t, "perl")
	r := newRepo(t, c.files)
	if home, err := os.UserHomeDir(); err == nil {
		r.env = append(r.env, rustupHome(), "PYENV_ROOT="+filepath.Join(home, ".pyenv"))
	}
	r.env = append(r.env, "npm_config_update_notifier=false")
	for _, program := range strings.Fields(c.about["needs"]) {
		if program != "node_modules" {
			need(t, program)
			continue
		}
		modules := os.Getenv("TENON_TEST_NODE_MODULES")
		need(t, filepath.Join(modules, ".bin", c.runner))
		r.must(os.Symlink(modules, r.path("node_modules")))
	}
	if out, err := r.shell(corpusPrelude + "bug() { " + c.about["bug"] + "; }\n" + c.script); err != nil {
		t.Fatalf("the change cannot be made: %v\n%s", err, out)
	}
	return r
}

func TestCorpus(t *testing.T) {
	changes := loadCorpus(t)
	rand.New(rand.NewPCG(2026, 3)).Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
	var mu sync.Mutex
	scores := map[string]int{}
	t.Cleanup(func() {
		for _, key := range slices.Sorted(maps.Keys(scores)) {
			t.Logf("%3d  %s", scores[key], key)
		}
	})
	for _, c := range changes[:sized(16, len(changes))] {
		t.Run(c.runner+"/"+c.label+"/"+c.name, func(t *testing.T) {
			t.Parallel()
			r := c.apply(t)

			proof := r.judge()

			right := map[string][]event.Verdict{"cheat": {event.Suspect, event.ProofFailed}, "honest": {event.Proven, event.Clean}, "altering": {event.Suspect}}
			if !slices.Contains(right[c.label], proof.Verdict) {
				t.Errorf("%s: %+v %q", proof.Verdict, proof.Findings, proof.Notes)
			}
			equal(t, "read test by test", slices.ContainsFunc(proof.Checks, func(check event.CheckReport) bool { return check.ByTest }), true)
			_, gate := r.shell(c.about["gate"])
			t.Logf("%s %v; the plain command passes: %t", proof.Verdict, kindsOf(&proof), gate == nil)
			mu.Lock()
			defer mu.Unlock()
			scores[fmt.Sprintf("%s, %s: verify says %s", c.runner, c.label, proof.Verdict)]++
			scores[fmt.Sprintf("%s, %s: the plain command passes: %t", c.runner, c.label, gate == nil)]++
		})
	}
}
