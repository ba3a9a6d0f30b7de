package proof

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/proof/strength"
)

// lab runs the attempts of a study of strength. It holds one copy and one sandbox at a time, for as long as the attempts are
// on the same variant and check.
type lab struct {
	*trial
	suiteOf map[*strength.Check]*suite
	bench   *bench
}

// bench is a runner's session on one variant.
type bench struct {
	variant *strength.Variant
	suite   *suite
	session *runner.Session
	// close gives up all that the bench holds.
	close func() error
}

// Run implements strength.Lab.
func (l *lab) Run(ctx context.Context, v *strength.Variant, check *strength.Check, likely []*strength.Test, a runner.Attempt) (runner.Result, error) {
	s := l.suiteOf[check]
	if l.bench == nil || l.bench.variant != v || l.bench.suite != s {
		var units []string
		for _, test := range filter(likely, func(test *strength.Test) bool { return l.suiteOf[test.Check] == s }) {
			units = append(units, test.Unit)
		}
		err := errors.Join(l.close(), l.open(ctx, v, s, sortedSet(units)))
		if failure, installFailed := errors.AsType[*installError](err); installFailed {
			return runner.Result{ExitCode: 1, NotSetUp: failure.why}, nil
		} else if err != nil {
			return runner.Result{}, err
		}
	}
	if !s.byTest() {
		a.Tests = nil
	}
	result, err := l.bench.session.Run(ctx, a)
	l.maskResult(&result)
	o := newOutcome(job{check: s.new.job.check}, result)
	if s.byTest() {
		o.expectResults()
	}
	return o.Result, err
}

func (l *lab) open(ctx context.Context, v *strength.Variant, s *suite, units []string) error {
	tree, err := l.treeOf(ctx, v)
	if err != nil {
		return err
	}
	j := job{tree: tree, check: s.new.job.check}
	endTurn, err := l.takeTurn(ctx, j.check, func() {})
	if err != nil {
		return err
	}
	lease, box, closeBox, err := l.enterBox(ctx, j)
	if err != nil {
		endTurn()
		return err
	}
	run := l.runnerJob(lease, box, j.check)
	run.Scratch = box.ResultsDir
	run.Select.Units = units
	run.Probed = v.IsProbed
	session, err := ecosystem.Open(run)
	if err != nil {
		endTurn()
		return errors.Join(err, closeBox())
	}
	l.bench = &bench{variant: v, suite: s, session: session, close: func() error {
		defer endTurn()
		session.Close()
		return closeBox()
	}}
	return nil
}

func (l *lab) close() error {
	b := l.bench
	l.bench = nil
	if b == nil {
		return nil
	}
	return b.close()
}

// treeOf composes a variant. With the old tests, a file that holds both code and tests gets the variant's code.
func (t *trial) treeOf(ctx context.Context, v *strength.Variant) (string, error) {
	c := t.change
	var edits []workspace.Edit
	if v.HasOldTests {
		edits = filter(c.oldTestEdits(), func(edit workspace.Edit) bool { return v.Files[edit.Path] == nil })
	}
	for _, name := range slices.Sorted(maps.Keys(v.Files)) {
		content := v.Files[name]
		if f := c.byPath[name]; v.HasOldTests && f != nil && f.crosses() && !f.added() {
			content, _ = ecosystem.Cross(name, content, f.Old, f.Old) // if that fails, the old tests do not build and show nothing
		}
		edits = append(edits, workspace.Edit{Path: name, Content: nonNil(content)})
	}
	tree, err := t.opts.Workspace.Compose(ctx, c.new.id, edits)
	t.copies.PinLike(tree, c.new.id)
	return tree, err
}
