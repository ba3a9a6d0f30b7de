package proof

import (
	"context"
	"path"
	"slices"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// narrow limits a suite to the units that the change can affect, if those can be told and are not all.
func (t *trial) narrow(ctx context.Context, s *suite) error {
	if s.state != unchanged || len(t.change.scripts(s.check)) > 0 {
		return nil
	}
	units, ok, err := t.reached(ctx, s.check, pathsOf(t.change.files))
	if err == nil && ok && !t.change.new.allTestsIn(units, s.check) {
		s.units = nonNil(units)
	}
	return err
}

// reached returns the units that some changed files can affect. What depended on a deleted file shows only in the old tree.
func (t *trial) reached(ctx context.Context, check runner.Check, changed []string) (units []string, ok bool, err error) {
	if check.Runner == "" {
		return nil, false, nil
	}
	deleted := func(name string) bool { return t.change.byPath[name].deleted() }
	present := filter(changed, func(name string) bool { return !deleted(name) })
	namesByTree := map[string][]string{t.change.new.id: present, t.change.old.id: filter(changed, deleted)}
	for tree, names := range namesByTree {
		if len(names) == 0 {
			continue
		}
		more, ok, err := t.affected(ctx, tree, check, names)
		if err != nil || !ok {
			return nil, false, err
		}
		units = append(units, more...)
	}
	return sortedSet(units), true, nil
}

// allTestsIn reports whether the units hold every test file of their language in the check's folder.
func (t *tree) allTestsIn(units []string, check runner.Check) bool {
	selected := func(name string) bool { return slices.Contains(units, name) || slices.Contains(units, path.Dir(name)) }
	all := t.allTestFiles(check.Dir)
	languages := map[string]bool{}
	for _, name := range filter(all, selected) {
		languages[path.Ext(name)] = true
	}
	isLeftOut := func(name string) bool { return languages[path.Ext(name)] && !selected(name) }
	return len(languages) > 0 && !slices.ContainsFunc(all, isLeftOut)
}

// widen drops the limit to some units wherever that gave no answer, and returns the suites that must run again in full.
// There is no answer if no test ran in any suite, or if a suite failed although none of its tests did, as a partial run
// does under a coverage threshold.
func widen(suites []*suite) (again []*suite) {
	anyResult := slices.ContainsFunc(suites, func(s *suite) bool {
		timedOut := s.new != nil && s.new.TimedOut
		return s.tested() || len(s.new.breakages()) > 0 || timedOut
	})
	for _, s := range suites {
		if s.units == nil {
			continue
		}
		if anyResult && s.new.Narrowed && !s.new.unexplained() {
			continue
		}
		s.units = nil
		if s.new.Narrowed || s.old.Narrowed {
			again = append(again, s)
		}
	}
	return again
}
