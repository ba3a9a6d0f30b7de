package proof

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
)

// tapProject has one test, named "it", which passes if the shell condition holds. The code is the file "version".
func tapProject(t *testing.T, condition string) *project {
	script := "version=$(cat version)\necho $version >>$OUTSIDE/runs\necho 'TAP version 13'\necho 1..1\n" +
		"if " + condition + "; then echo 'ok 1 - it'; else echo 'not ok 1 - it'; exit 1; fi\n"
	p := newProject(t, "sh", files{"check.sh": script, "version": "old\n"})
	p.settings.Check = "sh check.sh"
	return p
}

var newVersion = files{"version": "new\n"}

// timesRun counts the runs of a tapProject on one version.
func (p *project) timesRun(version string) int {
	runs, _ := os.ReadFile(filepath.Join(p.outside, "runs"))
	return strings.Count(string(runs), version)
}

func (p *project) setOutside(name string, present bool) {
	name = filepath.Join(p.outside, name)
	if present {
		p.must(os.WriteFile(name, nil, 0o644))
	} else {
		p.must(os.Remove(name))
	}
}

func TestAFlakyTestNeitherFailsNorProves(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"old", "new"} {
		proof := tapProject(t, fmt.Sprintf("[ $version != %s ] || ! mkdir $OUTSIDE/failed 2>/dev/null", version)).verify(newVersion)
		expect(t, proof, event.Clean, "flaky it")
		expectProving(t, proof)
	}
}

func TestATestThatFailsOnlyAfterAnotherIsBrokenNotFlaky(t *testing.T) {
	t.Parallel()
	tests := "import shop\n\n\ndef test_add():\n    assert shop.add('tea') == ['tea']\n\n\ndef test_add_again():\n    assert shop.add('jam') == ['jam']\n"
	p := newProject(t, "pytest", files{"pytest.ini": "[pytest]\n", "shop.py": "def add(item):\n    return [item]\n", "test_shop.py": tests})
	proof := p.verify(files{"shop.py": "def add(item, cart=[]):\n    cart.append(item)\n    return cart\n"})
	expect(t, proof, event.ProofFailed, "regression test_add_again")
}

func TestEachVerifyTestsTheNewTreeAndOneProverDoesNotRepeatItself(t *testing.T) {
	t.Parallel()
	p := tapProject(t, "true")
	prover, tree := p.prover(), p.write(newVersion)
	var baseline sync.WaitGroup
	baseline.Go(func() { prover.Baseline(t.Context(), p.base, func(BaselineResult) {}) })
	p.prove(prover, Request{Tree: tree, Scope: event.Affected})
	p.prove(prover, Request{Tree: tree})
	baseline.Wait()
	if p.timesRun("old") != 1 || p.timesRun("new") != 1 {
		t.Errorf("one Prover ran the old tree %d times and the new %d", p.timesRun("old"), p.timesRun("new"))
	}
	expect(t, p.verify(nil), event.Clean)
	if p.timesRun("old") != 1 || p.timesRun("new") != 2 {
		t.Errorf("after a second verify the old tree had run %d times and the new %d", p.timesRun("old"), p.timesRun("new"))
	}
}

func TestAKeptFailureNeitherProvesNorHidesARegression(t *testing.T) {
	t.Parallel()
	keptWhileDown := func(condition string) *project {
		p := tapProject(t, "[ -e $OUTSIDE/database ] && "+condition)
		p.prover().Baseline(t.Context(), p.base, func(BaselineResult) {})
		p.setOutside("database", true)
		return p
	}
	expect(t, keptWhileDown("true").verify(newVersion), event.Clean)
	expect(t, keptWhileDown("[ $version = old ]").verify(newVersion), event.ProofFailed, "regression it")
}

func TestAKeptPassDoesNotBlameTheChangeForAnOutage(t *testing.T) {
	t.Parallel()
	p := tapProject(t, "[ -e $OUTSIDE/database ]")
	p.setOutside("database", true)
	p.prover().Baseline(t.Context(), p.base, func(BaselineResult) {})
	p.setOutside("database", false)
	expect(t, p.verify(newVersion), event.Suspect, "still-failing it")
}

func TestRunsThatShareAPortTakeTurns(t *testing.T) {
	t.Parallel()
	p := tapProject(t, "mkdir $OUTSIDE/port && sleep 0.2 && rmdir $OUTSIDE/port")
	p.settings.Sandbox.Off = true
	tree := p.write(newVersion)
	var both sync.WaitGroup
	for _, prover := range []*Prover{p.prover(), p.prover()} {
		both.Go(func() {
			proof, err := prover.Prove(t.Context(), Request{Base: p.base, Tree: tree})
			if err != nil {
				t.Error(err)
				return
			}
			expect(t, proof, event.Clean)
		})
	}
	both.Wait()
}

func TestACheckThatHangsTimesOutAndIsNotKept(t *testing.T) {
	t.Parallel()
	p := tapProject(t, "sleep 600")
	p.settings.CheckTimeout = 300 * time.Millisecond
	expect(t, p.verify(newVersion), event.ProofFailed, "timeout")
	if kept, _ := filepath.Glob(filepath.Join(p.state, cacheFolder, "*.json")); len(kept) > 0 {
		t.Errorf("kept %v", kept)
	}
}

func TestSecretsAreMaskedInTheProofAndOnDisk(t *testing.T) {
	t.Parallel()
	p := newProject(t, "sh", files{"check.sh": "echo hunter2; [ $(cat version) = old ]", "version": "old"})
	p.settings.Check = "sh check.sh"
	p.mask = func(text string) string { return strings.ReplaceAll(text, "hunter2", "[masked]") }
	text, err := json.Marshal(p.verify(newVersion))
	p.must(err)
	kept, _ := filepath.Glob(filepath.Join(p.state, cacheFolder, "*.json"))
	for _, name := range kept {
		content, err := os.ReadFile(name)
		p.must(err)
		text = append(text, content...)
	}
	if strings.Contains(string(text), "hunter2") || !strings.Contains(string(text), "[masked]") || len(kept) == 0 {
		t.Errorf("in the proof and %d kept results: %s", len(kept), text)
	}
}

func TestAnAffectedProofDoesNotWaitForTheBaselineOfOtherPackages(t *testing.T) {
	t.Parallel()
	endless := "package slow\n\nimport (\n\t\"os\"\n\t\"testing\"\n\t\"time\"\n)\n\n" +
		"func TestSlow(t *testing.T) {\n\tos.WriteFile(os.Getenv(\"OUTSIDE\")+\"/runs\", []byte(\"slow\"), 0o644)\n\ttime.Sleep(time.Hour)\n}\n"
	p := newProject(t, "go", files{"go.mod": goMod, "a/shop.go": goBuggy, "a/shop_test.go": goHeader + goRefund, "slow/slow_test.go": endless})
	p.settings.Sandbox.Off = true // runs take turns, so the baseline has to give way
	prover := p.prover()
	ctx, stop := context.WithCancel(t.Context())
	var baseline sync.WaitGroup
	defer baseline.Wait()
	defer stop()
	baseline.Go(func() {
		defer stop()
		prover.Baseline(ctx, p.base, func(BaselineResult) {})
	})
	for p.timesRun("slow") == 0 && ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
	proof := p.prove(prover, Request{Tree: p.write(files{"a/shop.go": goMended}), Scope: event.Affected})
	expect(t, proof, event.Proven)
	if proof.Scope != event.Affected || proof.After != (event.Counts{Passed: 1}) {
		t.Errorf("scope %s, after %+v", proof.Scope, proof.After)
	}
}

func TestAnAffectedProofOfEverythingIsFull(t *testing.T) {
	t.Parallel()
	p := goProject(t, goBuggy)
	proof := p.prove(p.prover(), Request{Tree: p.write(files{"shop.go": goMended}), Scope: event.Affected})
	expect(t, proof, event.Proven)
	if proof.Scope != event.Full || p.runs("with the old tests on the new code") > 0 {
		t.Errorf("scope %s after %q", proof.Scope, p.steps)
	}
}

func TestOnlyChangedTestsAreCrossed(t *testing.T) {
	t.Parallel()
	counted := "import os\n\n\ndef test_far():\n    open(os.environ['OUTSIDE'] + '/runs', 'a').write('far')\n"
	p := newProject(t, "pytest", files{"pytest.ini": "[pytest]\n", "shop.py": pyBuggy, "test_shop.py": pyHeader + pyTotal, "test_far.py": counted})
	p.prover().Baseline(t.Context(), p.base, func(BaselineResult) {})
	expect(t, p.verify(files{"shop.py": pyMended, "test_shop.py": pyHeader + pyTotal + pyTax}), event.Proven)
	if got := p.timesRun("far"); got != 2 {
		t.Errorf("an unrelated test ran %d times, want once on each tree", got)
	}
}

func TestSweepRemovesOldResultsOnly(t *testing.T) {
	state := t.TempDir()
	dir, longAgo := filepath.Join(state, cacheFolder), time.Now().Add(-48*time.Hour)
	p := &project{t: t}
	p.must(os.Mkdir(dir, 0o700))
	for _, name := range []string{"old.json", "new.json", turnFile} {
		p.must(os.WriteFile(filepath.Join(dir, name), []byte("{}"), 0o600))
		if name != "new.json" {
			p.must(os.Chtimes(filepath.Join(dir, name), longAgo, longAgo))
		}
	}
	for _, c := range []struct {
		dryRun bool
		left   int
	}{{true, 3}, {false, 2}} {
		freed, err := Sweep(state, time.Hour, c.dryRun)
		if left, _ := os.ReadDir(dir); err != nil || freed != 2 || len(left) != c.left {
			t.Errorf("dry run %v: freed %d, left %v, error %v", c.dryRun, freed, left, err)
		}
	}
}

// BenchmarkVerify proves a fix to a Go package whose tests take three seconds, beside one plain run of them.
func BenchmarkVerify(b *testing.B) {
	slow := "package shop\n\nimport (\n\t\"testing\"\n\t\"time\"\n)\n\nfunc TestSlow(t *testing.T) { time.Sleep(3 * time.Second) }\n"
	p := newProject(b, "go", files{"go.mod": goMod, "shop.go": goBuggy, "shop_test.go": goHeader + goRefund, "slow_test.go": slow})
	expect(b, p.verify(files{"shop.go": goMended}), event.Proven)
	b.Run("plain", func(b *testing.B) {
		for b.Loop() {
			p.must(exec.Command("go", "-C", p.dir, "test", "-count=1", "./...").Run())
		}
	})
	b.Run("kept", func(b *testing.B) {
		for b.Loop() {
			p.verify(nil)
		}
	})
	b.Run("fresh", func(b *testing.B) {
		for b.Loop() {
			p.must(os.RemoveAll(filepath.Join(p.state, cacheFolder)))
			p.verify(nil)
		}
	})
}
