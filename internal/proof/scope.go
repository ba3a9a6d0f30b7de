package proof

import (
	"context"
	"path"
	"slices"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// narrow limits a suite to the units that the change can affect, if those can be told and are not all.
func (t *trial) narrow(ctx context.Context, s *suite) error {
	if s.state != unchanged || len(t.change.scripts(s.check)) > 0 {
		return nil
	}
	changed := pathsOf(t.change.files)
	s.units = t.fewImporters(s.check, changed)
	if s.units != nil {
		return nil
	}
	units, ok, err := t.reached(ctx, s.check, changed)
	if err == nil && ok && t.change.new.shareOfTestsIn(units, s.check) < 1 {
		s.units = nonNil(units)
	}
	return err
}

// worthSelecting is the share of a suite from which on all of it is run. The whole run's result can be used again, and a part's cannot.
const worthSelecting = 0.5

// fewImporters returns the units that import changed files, however indirectly, for a runner whose units are files. It returns nil
// if they cannot be told, or are not few.
func (t *trial) fewImporters(check runner.Check, changed []string) []string {
	c := t.change
	_, hasFileUnits := ecosystem.UnitsAmong(check, nil)
	// A file's old importers do not show in the new tree.
	if !hasFileUnits || c.anyFile(func(f *file) bool { return f.deleted() && f.canAffectTests() }) {
		return nil
	}
	files, ok := ecosystem.Importers(c.new.fs, changed)
	if !ok {
		return nil
	}
	units, ok := ecosystem.UnitsAmong(check, files)
	if !ok || c.new.shareOfTestsIn(units, check) >= worthSelecting {
		return nil
	}
	return units
}

// reached returns the units that some changed files can affect. What depended on a deleted file shows only in the old tree.
func (t *trial) reached(ctx context.Context, check runner.Check, changed []string) (units []string, ok bool, err error) {
	if ecosystem.RunnerOf(check).Affected == nil {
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

// shareOfTestsIn gives the share that the units hold of the test files in the check's folder, counting those of their own languages.
func (t *tree) shareOfTestsIn(units []string, check runner.Check) float64 {
	isUnit := memberOf(sortedSet(units))
	all := t.allTestFiles(check.Dir)
	selected := filter(all, func(name string) bool { return isUnit(name) || isUnit(path.Dir(name)) })
	languages := map[string]bool{}
	for _, name := range selected {
		languages[path.Ext(name)] = true
	}
	alike := filter(all, func(name string) bool { return languages[path.Ext(name)] })
	return float64(len(selected)) / float64(max(len(alike), 1))
}

// widen drops the limit to some units wherever that gave no answer, and returns the suites that must run again in full.
// There is no answer if no test ran in any suite, or if a suite failed although none of its tests did, as a partial run
// does under a coverage threshold. Nor is there if a unit may have failed for want of the others.
func widen(suites []*suite) (again []*suite) {
	anyResult := slices.ContainsFunc(suites, func(s *suite) bool {
		timedOut := s.new != nil && s.new.TimedOut
		return s.tested() || len(s.new.breakages()) > 0 || timedOut
	})
	for _, s := range suites {
		if s.units == nil {
			continue
		}
		if anyResult && s.new.Narrowed && !s.new.unexplained() && !s.lacksNeighbours {
			continue
		}
		s.units = nil
		if s.new.Narrowed || s.old.Narrowed {
			again = append(again, s)
		}
	}
	return again
}

// checkNeighbours finds out whether a limited run may have failed for want of the units that were left out, which only those that share
// a process can. It may have if the same units do not pass by themselves on the old code either.
func (t *trial) checkNeighbours(ctx context.Context, s *suite) (err error) {
	if s.units == nil || !s.new.usable() || !s.new.Narrowed || ecosystem.RunnerOf(s.check).Isolates {
		return nil
	}
	isWhole := s.old.usable() && !s.old.Narrowed
	failures := filter(s.new.failures(), func(test runner.Test) bool { return !t.change.isEdited(test) && (!isWhole || !s.old.failed(test)) })
	breakages := filter(s.new.Broken, func(b runner.Breakage) bool { return !isWhole || !s.old.broken(b.Unit) })
	if len(failures)+len(breakages) == 0 {
		return nil
	}
	control := s.old
	if units := filter(s.units, t.change.old.has); isWhole && units != nil {
		if control, err = t.repeat(ctx, s.old, runner.Selection{Units: units}); err != nil {
			return err
		}
	}
	neverLoaded := func(b runner.Breakage) bool { return control.broken(b.Unit) || !memberOf(control.units())(b.Unit) }
	s.lacksNeighbours = len(filter(failures, control.passed)) < len(failures) || slices.ContainsFunc(breakages, neverLoaded)
	return nil
}
