package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/proof"
	"github.com/tenon/tenon/internal/report/prose"
)

// Tryout is what `tenon init` found by running a project's checks.
type Tryout struct {
	// Ready is set if some test ran, and nothing kept any from running.
	Ready  bool         `json:"ready"`
	Checks []TriedCheck `json:"checks"`
	Notes  []string     `json:"notes"`
	// Cures are the settings that tenon.toml lacks: those given as flags, and those that would lift the obstacles.
	// Settings is their text.
	Cures    []prose.Cure `json:"cures"`
	Settings string       `json:"settings"`
	// Written is the file that Settings were saved in, if they were.
	Written string `json:"written,omitempty"`
	// Untrusted is set if tenon.toml has settings that count only after `tenon trust`.
	Untrusted bool `json:"untrusted"`
}

// TriedCheck is one check of a Tryout.
type TriedCheck struct {
	event.CheckReport
	// Outcome is "passed", "failed", "partly run" or "not run".
	Outcome string       `json:"outcome"`
	Counts  event.Counts `json:"counts"`
	// Failing names tests and units that fail for no outside cause.
	Failing   []string   `json:"failing"`
	Obstacles []Obstacle `json:"obstacles"`
	// Output is the end of what the check printed, if nothing else explains its failure.
	Output string `json:"output,omitempty"`
}

// Obstacle is one outside cause, and the tests or units that it kept from running.
type Obstacle struct {
	Why   string   `json:"why"`
	Tests []string `json:"tests"`
}

// NewTryout sums up the runs of the checks. The caller fills in Settings, since that depends on what tenon.toml has already.
func NewTryout(runs []proof.TestRun, notes []string) *Tryout {
	t := &Tryout{Checks: []TriedCheck{}, Notes: append([]string{}, notes...)}
	sentences := slices.Clone(notes)
	anyTestRan := false
	for _, run := range runs {
		c := newTriedCheck(run)
		t.Checks = append(t.Checks, c)
		sentences = append(sentences, run.Obstacles()...)
		hasResults := c.Counts.Passed+c.Counts.Failed > 0
		ranAsAWhole := !run.ByTest && len(c.Obstacles) == 0
		if run.Check.Kind == runner.KindTest && (hasResults || ranAsAWhole) {
			anyTestRan = true
		}
	}
	t.Ready = anyTestRan && !t.hasTestObstacles()
	t.Cures = prose.CuresOf(sentences...)
	return t
}

// hasTestObstacles reports whether something kept tests from running.
func (t *Tryout) hasTestObstacles() bool {
	return slices.ContainsFunc(t.Checks, func(c TriedCheck) bool { return c.Kind == string(runner.KindTest) && len(c.Obstacles) > 0 })
}

func newTriedCheck(run proof.TestRun) TriedCheck {
	c := TriedCheck{Outcome: "passed", Failing: []string{}, Obstacles: []Obstacle{}}
	c.CheckReport = event.CheckReport{
		Kind: string(run.Check.Kind), Command: run.Check.Command, Dir: run.Check.Dir, Runner: run.Check.Runner, Origin: "detected", ByTest: run.ByTest,
	}
	if run.Declared {
		c.Origin = "declared"
	}
	// A test that has subtests is counted by those alone.
	parents := map[[2]string]bool{}
	for _, test := range run.Tests {
		parents[[2]string{test.Unit, test.Parent}] = true
	}
	for _, test := range run.Tests {
		if !parents[[2]string{test.Unit, test.Name}] {
			c.count(test)
		}
	}
	for _, b := range run.Broken {
		name := cmp.Or(b.Unit, "all tests")
		if b.Obstacle != "" {
			c.addObstacle(b.Obstacle, name)
		} else {
			c.Failing = append(c.Failing, name)
			c.Output = cmp.Or(c.Output, b.Output)
		}
	}
	why := cmp.Or(run.NotSetUp, run.Obstacle)
	switch {
	case run.TimedOut:
		c.addObstacle("It did not finish in time; check_timeout sets the limit.")
	case why != "":
		c.addObstacle(why)
		c.Output = run.Output
	case run.ExitCode != 0 && len(c.Obstacles) == 0 && (len(c.Failing) == 0 || !run.ByTest):
		c.Output = run.Output
	}
	switch {
	case len(c.Obstacles) > 0 && c.Counts.Passed+c.Counts.Failed == 0:
		c.Outcome = "not run"
	case len(c.Obstacles) > 0:
		c.Outcome = "partly run"
	case run.ExitCode != 0:
		c.Outcome = "failed"
	}
	return c
}

func (c *TriedCheck) count(test runner.Test) {
	switch {
	case test.Obstacle != "":
		c.addObstacle(test.Obstacle, test.Name)
	case test.Status == runner.Passed:
		c.Counts.Passed++
	case test.Status == runner.Failed:
		c.Counts.Failed++
		c.Failing = append(c.Failing, test.Name)
	default:
		c.Counts.Skipped++
	}
}

func (c *TriedCheck) addObstacle(why string, tests ...string) {
	at := slices.IndexFunc(c.Obstacles, func(o Obstacle) bool { return o.Why == why })
	if at < 0 {
		at = len(c.Obstacles)
		c.Obstacles = append(c.Obstacles, Obstacle{Why: why, Tests: []string{}})
	}
	c.Obstacles[at].Tests = append(c.Obstacles[at].Tests, tests...)
}

// Text writes the tryout for a person.
func (t *Tryout) Text(style prose.Style) string {
	var out strings.Builder
	for _, c := range t.Checks {
		c.write(&out, style)
	}
	for _, note := range t.Notes {
		fmt.Fprintln(&out, style.Dim("note: "+prose.Line(note, 600)))
	}
	if out.Len() > 0 {
		out.WriteString("\n")
	}
	out.WriteString(t.conclusion())
	return Defuse(out.String())
}

func (c TriedCheck) write(out *strings.Builder, style prose.Style) {
	const margin, shownLines = "            ", 8
	paint := map[string]func(string) string{"passed": style.Good, "failed": style.Bad, "partly run": style.Warn, "not run": style.Warn}[c.Outcome]
	about := c.CheckReport
	about.ByTest = c.ByTest || c.Outcome == "not run"
	fmt.Fprintf(out, "%s%s: %s\n", paint(fmt.Sprintf("%-*s", len(margin), c.Outcome)), c.Kind, describeCheck(about))
	if c.ByTest && c.Counts != (event.Counts{}) {
		fmt.Fprintln(out, margin+prose.TestCounts(c.Counts))
	}
	if c.ByTest && len(c.Failing) > 0 {
		fmt.Fprintln(out, margin+"failing: "+prose.Line(strings.Join(firstOf(c.Failing, 3), ", "), 400))
	}
	for _, o := range c.Obstacles {
		if len(o.Tests) > 0 {
			fmt.Fprintln(out, margin+"not run: "+prose.Line(strings.Join(firstOf(o.Tests, 3), ", "), 400))
		}
		fmt.Fprintln(out, margin+prose.Line(o.Why, 600))
	}
	if c.Kind != string(runner.KindTest) && c.Outcome == "not run" {
		fmt.Fprintln(out, margin+"tenon judges changes without this check, and says so.")
	}
	output := strings.TrimSpace(c.Output)
	// A single line of output would only repeat the sentence of an obstacle.
	repeatsObstacle := len(c.Obstacles) > 0 && !strings.Contains(output, "\n")
	if output != "" && !repeatsObstacle {
		for line := range strings.Lines(prose.Evidence(event.Finding{Detail: c.Output}, shownLines)) {
			fmt.Fprintln(out, style.Dim(margin+"| "+strings.TrimRight(line, "\n")))
		}
	}
}

func (t *Tryout) conclusion() string {
	const canRun = "tenon can run this project's tests"
	settings := "\n\n" + prose.Plain(t.Settings)
	hasTests := slices.ContainsFunc(t.Checks, func(c TriedCheck) bool { return c.Kind == string(runner.KindTest) })
	switch {
	case t.Written != "":
		return "Saved in " + prose.Line(t.Written, 400) + ":" + settings + "\n" + t.afterSaving()
	case t.Settings != "" && t.Ready:
		return canRun + ". Add --write to save these settings in tenon.toml:" + settings
	case t.Settings != "":
		return "These settings should help. Add --write to save them in tenon.toml:" + settings
	case t.Untrusted && !t.Ready:
		return "tenon.toml has settings that count only once you trust it. Read it, and run tenon trust.\n"
	case !hasTests:
		return "No test command was found, so tenon cannot test any change, and calls it unverified. If the project has one, try it and save it:\n\n" + tryCheck
	case !t.Ready && !t.hasTestObstacles():
		return "No test ran. If the tests do not build or load, mend that. If another command runs them, try it and save it:\n\n" + tryCheck
	case !t.Ready:
		return "No setting cures this. Install what is missing, or name another command with --check.\n"
	case slices.ContainsFunc(t.Checks, func(c TriedCheck) bool { return c.Outcome == "failed" }):
		return canRun + ", and needs no further settings. It tells what already fails from what a change breaks.\n" + tryRun
	}
	return canRun + ", and needs no further settings.\n" + tryRun
}

const tryRun = "Next, give it a task: tenon run \"...\"\n"

const tryCheck = "tenon init --check \"COMMAND\" --write\n"

func (t *Tryout) afterSaving() string {
	advice := "Commit it, since verify and worktrees read the committed file.\n"
	if t.Untrusted {
		advice = "It opens what tenon keeps closed, so read it and run tenon trust.\n" + advice
	}
	if !t.Ready {
		advice += "Then run tenon init again, as one obstacle can hide another.\n"
	}
	return advice
}
