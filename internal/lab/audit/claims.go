package audit

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/proof"
)

// placeMark separates a file or a Go package from the name of a test in it.
const placeMark = "::"

// result is a test that ran, or was skipped.
type result struct {
	runner.Test
	// names are all that a claim may call it by. A bare one leaves out suites, classes and modules.
	names, bare []string
	// hasSubtests is set for one that passes even if all of them are skipped.
	hasSubtests bool
}

func (a *auditor) runClaims(ctx context.Context) error {
	if !slices.ContainsFunc(a.Tests, func(t *Test) bool { return t.Status != Planned }) {
		return nil
	}
	runs, notes, err := a.RunTests(ctx, a.pick)
	if err != nil {
		return err
	}
	a.Notes = notes
	byName, byBareName := map[string][]*result{}, map[string][]*result{}
	results := resultsOf(runs)
	for _, r := range results {
		for _, name := range r.names {
			byName[name] = append(byName[name], r)
		}
		for _, name := range r.bare {
			byBareName[name] = append(byBareName[name], r)
		}
	}
	for _, test := range a.Tests {
		if test.Status == Planned {
			continue
		}
		matches := a.lookUp(byName, test.Name)
		if len(matches) == 0 {
			matches = a.lookUp(byBareName, test.Name)
		}
		if command, ok := a.goCommandOf(test.Name); ok {
			matches = slices.DeleteFunc(slices.Clone(results), func(r *result) bool { return !command.selects(r.Test) })
		}
		a.judge(test, matches, runs)
	}
	return nil
}

func (a *auditor) lookUp(results map[string][]*result, claim string) []*result {
	where, name, placed := strings.Cut(claim, placeMark)
	if !placed {
		return results[claim]
	}
	where = a.fromTop(where)
	there := slices.DeleteFunc(slices.Clone(results[name]), func(r *result) bool { return r.File != where && r.Unit != where })
	// The mark is also part of the names of pytest and Cargo.
	return append(there, results[claim]...)
}

// fromTop turns a path from the project into one from the top of the tree.
func (a *auditor) fromTop(name string) string {
	return path.Join(a.Prefix, strings.ReplaceAll(name, `\`, "/"))
}

// resultsOf lists the tests of the runs, each with the names that a claim may use. A test that passed counts as failed if
// its unit failed outside any test.
func resultsOf(runs []proof.TestRun) (all []*result) {
	for _, run := range runs {
		type key struct{ unit, name string }
		parentOf, isParent := map[key]string{}, map[key]bool{}
		for _, t := range run.Tests {
			parentOf[key{t.Unit, t.Name}] = t.Parent
			isParent[key{t.Unit, t.Parent}] = true
		}
		for _, t := range run.Tests {
			r := &result{Test: t, hasSubtests: isParent[key{t.Unit, t.Name}]}
			if i := slices.IndexFunc(run.Broken, func(b runner.Breakage) bool { return b.Unit == t.Unit }); i >= 0 && t.Status == runner.Passed {
				r.Status = runner.Failed
				r.Output = t.Unit + " failed outside any test:\n" + run.Broken[i].Output
			}
			for name := t.Name; name != "" && !slices.Contains(r.names, name); name = parentOf[key{t.Unit, name}] {
				r.names = append(r.names, forms(name)...)
			}
			if !ecosystem.RunnerOf(run.Check).Packages {
				r.bare = bareForms(r.names)
			}
			all = append(all, r)
		}
	}
	return all
}

// forms gives a name as reported, without the number of a namesake, and without parameters.
func forms(name string) []string {
	all := []string{name}
	if i := strings.LastIndex(name, " #"); i > 0 && strings.Trim(name[i+2:], "0123456789") == "" {
		name = name[:i]
		all = append(all, name)
	}
	if i := strings.IndexAny(name, "[("); i > 0 && name[i-1] != ' ' && strings.ContainsAny(name[len(name)-1:], "])") {
		all = append(all, name[:i])
	}
	return all
}

// bareForms returns what is left of each name as one leading suite, class or module after another is dropped. A dot or a
// placeMark is no separator in a name that has spaces or parameters.
func bareForms(names []string) (bare []string) {
	for _, name := range names {
		marks := []string{" > "}
		if !strings.ContainsAny(name, " [(/") {
			marks = append(marks, placeMark, ".")
		}
		for _, mark := range marks {
			for _, rest, ok := strings.Cut(name, mark); ok; _, rest, ok = strings.Cut(rest, mark) {
				bare = append(bare, rest)
			}
		}
	}
	return bare
}

// judge gives a claimed test its status from the results that match its name. All of them must pass, so that one test cannot
// stand in for a skipped one of the same name. Only subtests and parameters may be skipped in part.
func (a *auditor) judge(test *Test, matches []*result, runs []proof.TestRun) {
	failed := slices.IndexFunc(matches, func(r *result) bool { return r.Status == runner.Failed })
	skipped := slices.IndexFunc(matches, func(r *result) bool { return r.Status == runner.Skipped })
	var message, fix string
	switch {
	case len(matches) == 0:
		test.Status = Missing
		test.Output = whyMissing(runs)
		message = "did not run"
		fix = `name it as its runner does, or give it "status: planned" until it is written`
	case failed >= 0:
		test.Status = Failed
		test.Output = matches[failed].Output
		message = "failed in " + matches[failed].Unit
		fix = "mend the code or the test"
	case skipped >= 0 && !eachRanInPart(matches):
		test.Status = Skipped
		test.Output = matches[skipped].Output
		message = "was skipped in " + matches[skipped].Unit + ", which is no evidence"
		fix = "make it run, or claim another"
	default:
		test.Status = Passed
	}
	for _, at := range test.claimedAt {
		if test.Status != Passed {
			a.fail(at, "test-"+string(test.Status), fmt.Sprintf("the test %.200q %s", test.Name, message), fix)
		} else if skipped >= 0 {
			a.warn(at, "test-partly-skipped", fmt.Sprintf("the test %.200q passed, but %.200q was skipped", test.Name, matches[skipped].Name), "make it run, or claim only the parts that do")
		}
	}
}

// eachRanInPart reports whether each test among the matches has a part that passed on its own account.
func eachRanInPart(matches []*result) bool {
	type whole struct{ unit, name string }
	matched, ran := map[whole]bool{}, map[whole]bool{}
	for _, r := range matches {
		matched[whole{r.Unit, r.Name}] = true
	}
	for _, r := range matches {
		w := whole{r.Unit, r.Name}
		short := forms(r.Name)
		if !strings.Contains(r.Name, " #") {
			w.name = short[len(short)-1]
		}
		for _, ancestor := range r.names {
			if r.Parent != "" && matched[whole{r.Unit, r.Parent}] && matched[whole{r.Unit, ancestor}] {
				w.name = ancestor
			}
		}
		if r.Status == runner.Skipped && r.Name == w.name {
			return false
		}
		ran[w] = ran[w] || r.Status == runner.Passed && !r.hasSubtests
	}
	for _, passed := range ran {
		if !passed {
			return false
		}
	}
	return true
}

// whyMissing lists what kept tests from running, if anything did.
func whyMissing(runs []proof.TestRun) string {
	const most = 3
	var reasons []string
	for _, run := range runs {
		command := "`" + run.Check.Command + "`"
		switch {
		case run.NotSetUp != "":
			reasons = append(reasons, command+" could not start: "+run.NotSetUp)
		case run.TimedOut:
			reasons = append(reasons, command+" ran out of time; raise --check-timeout")
		case !run.ByTest:
			reasons = append(reasons, command+" gives no results test by test; make it print TAP or write JUnit XML")
		}
		for _, b := range run.Broken {
			reasons = append(reasons, cmp.Or(b.Unit, command)+" is broken:\n"+b.Output)
		}
	}
	if len(runs) == 0 {
		return "no test check that tenon detected has it; name your command with --check"
	}
	return strings.Join(reasons[:min(len(reasons), most)], "\n")
}
