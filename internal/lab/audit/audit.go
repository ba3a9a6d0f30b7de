// Package audit checks that a project's requirements, criteria and tests trace to each other, and that the tests
// which are claimed as evidence pass. It also packages and loads the project's application.
//
// Only a test that tenon saw pass is evidence. docs/guides/audit.md gives the format and the findings.
package audit

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/lab/pack"
	"github.com/tenon/tenon/internal/loop/backlog"
	"github.com/tenon/tenon/internal/proof"
)

// Options say what to audit. All paths are absolute.
type Options struct {
	// Dir is the project, and Prefix the way to it from the top of its tree, with forward slashes.
	Dir, Prefix string
	// SRDPath is a path for backlog.LoadSRDs.
	SRDPath string
	// ApplicationFile is "" if there is none.
	ApplicationFile string
	// RunTests is proof.Prover's, on the working tree. It is not called unless a test is claimed.
	RunTests func(context.Context, proof.Picker) (runs []proof.TestRun, notes []string, err error)
}

// Run audits a project. What is wrong with it is in the Report: an error means that there was nothing to audit,
// or that the tests could not be started.
func Run(ctx context.Context, o Options) (*Report, error) {
	a := &auditor{
		Options: o, Report: Report{Findings: blueprint.Findings{}, Criteria: []*Criterion{}, Tests: []*Test{}},
		byName: map[string]*Test{}, useCaseOf: map[string]string{}, catalogCriteria: map[string]bool{},
	}
	specs, err := backlog.LoadSRDs(o.SRDPath)
	if errors.Is(err, backlog.ErrNoSRD) && o.ApplicationFile != "" {
		a.warn(place{}, "no-srd", "there is no SRD, so no requirement was audited", "add one in docs/specs/software-requirements")
		specs, err = &backlog.Specs{}, nil
	}
	if _, inFile := errors.AsType[backlog.Fault](err); err != nil && !inFile {
		return nil, err
	}
	evidence, evidenceErr := backlog.LoadEvidence(o.SRDPath)
	a.addFaults(err)
	a.addFaults(evidenceErr)
	// With a file unread, what seems to be missing may well be in it.
	if err == nil && evidenceErr == nil {
		a.trace(specs, evidence)
		if err := a.runClaims(ctx); err != nil {
			return nil, err
		}
	}
	a.checkApplication(ctx)
	a.finish()
	return &a.Report, ctx.Err()
}

type auditor struct {
	Options
	Report
	byName map[string]*Test
	// useCaseOf has the use case of each step, and catalogCriteria the criteria of other projects, by folded name.
	useCaseOf       map[string]string
	catalogCriteria map[string]bool
}

type place struct {
	file string
	line int
}

func (a *auditor) fail(at place, code, message, fix string) {
	a.add(blueprint.Finding{Severity: blueprint.Error, Code: code, File: at.file, Line: at.line, Message: message, Fix: fix})
}

func (a *auditor) warn(at place, code, message, fix string) {
	a.add(blueprint.Finding{Severity: blueprint.Warning, Code: code, File: at.file, Line: at.line, Message: message, Fix: fix})
}

func (a *auditor) add(f blueprint.Finding) {
	f.File = a.shown(f.File)
	a.Findings = append(a.Findings, f)
}

// shown names a file from the project's folder, if it is in there.
func (a *auditor) shown(file string) string {
	if rel, ok := paths.Below(a.Dir, file); ok {
		return filepath.ToSlash(rel)
	}
	return file
}

// addFaults makes a finding of each fault that a loader's error joins.
func (a *auditor) addFaults(err error) {
	var joined interface{ Unwrap() []error }
	var fault backlog.Fault
	switch {
	case errors.As(err, &joined):
		for _, one := range joined.Unwrap() {
			a.addFaults(one)
		}
	case errors.As(err, &fault):
		a.fail(place{fault.File, fault.Line}, "invalid", fault.Text, "")
	case err != nil:
		a.fail(place{}, "invalid", err.Error(), "")
	}
}

func (a *auditor) checkApplication(ctx context.Context) {
	if a.ApplicationFile == "" {
		return
	}
	var warnings blueprint.Findings
	p, err := pack.Collect(ctx, a.ApplicationFile)
	if err == nil {
		warnings, err = p.Check(ctx)
	}
	if err == nil {
		stats := p.Stats()
		a.Application = &stats
		for _, f := range warnings {
			a.add(f)
		}
		return
	}
	faults, ok := errors.AsType[pack.Refusal](err)
	if !ok {
		faults = []string{err.Error()}
	}
	for _, fault := range faults {
		a.fail(place{}, "application", fault, "")
	}
}

func (a *auditor) finish() {
	slices.SortStableFunc(a.Findings, func(x, y blueprint.Finding) int {
		return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Line, y.Line))
	})
	a.Findings = slices.Compact(a.Findings)
	a.Errors = a.Findings.Count(blueprint.Error)
	a.Warnings = a.Findings.Count(blueprint.Warning)
	a.Passed = a.Errors == 0
	for _, c := range a.Criteria {
		c.Evidenced = len(c.Tests) > 0 && !slices.ContainsFunc(c.Tests, func(name string) bool { return a.byName[name].Status != Passed })
	}
}
