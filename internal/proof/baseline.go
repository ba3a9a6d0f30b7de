package proof

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// namedOldFailures bounds the tests that a baseline's sentence names.
const namedOldFailures = 8

// BaselineResult is what one check gave on the old tree.
type BaselineResult struct {
	Sentence string
	// IsBroken is set if the check lacks the results of some tests.
	IsBroken bool
}

// Baseline runs the old tree's tests and keeps the results. A Prove that needs them waits for them rather than run
// them twice. It tells each check's result as soon as that is there. Whatever else goes wrong here is met again, and
// reported, by that Prove.
func (p *Prover) Baseline(ctx context.Context, base string, tell func(BaselineResult)) {
	files, err := p.opts.Workspace.TreeFS(ctx, base)
	if err != nil {
		return
	}
	checks := p.policy.ownChecks(files, runner.KindTest, ecosystem.Detect(files))
	if len(checks) == 0 {
		return
	}
	t, err := p.newTrial(ctx)
	if err != nil {
		return
	}
	t.quiet = true
	for _, check := range checks {
		p.baseline.do(ctx, func(ctx context.Context) {
			o, err := t.cachedOrRun(ctx, job{tree: base, check: check, isOldTree: true}, fromDisk)
			if err == nil {
				sentence := fmt.Sprintf("Before any change, %s %s", describe(check), o.summary())
				tell(BaselineResult{p.opts.Mask(sentence), o.whyIncomplete() != ""})
			}
		})
	}
}

// summary says what a run gave, in words that follow the check's name.
func (o *outcome) summary() string {
	took := max(o.Took.Round(time.Second), time.Second)
	passed := len(filter(o.leaves(), o.passed))
	failures := o.failures()
	switch {
	case o.whyIncomplete() != "":
		return o.whyIncomplete()
	case !o.ByTest:
		return fmt.Sprintf("exits with %d, in %s.", o.ExitCode, took)
	case len(failures) == 0:
		return fmt.Sprintf("passes: %d passed, in %s.", passed, took)
	}
	var names []string
	for _, test := range failures[:min(len(failures), namedOldFailures)] {
		names = append(names, clip(test.Name, maxMessage))
	}
	if len(failures) > len(names) {
		names = append(names, "…")
	}
	return fmt.Sprintf("fails: %d passed and %d failed, in %s. Failing: %s.", passed, len(failures), took, strings.Join(names, ", "))
}
