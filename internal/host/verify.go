package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/proof"
	"github.com/tenon/tenon/internal/report"
	"github.com/tenon/tenon/internal/site"
)

// UnchangedError says that the working tree is the base's.
type UnchangedError struct {
	// Base names the revision, for people.
	Base string
}

func (e UnchangedError) Error() string {
	return fmt.Sprintf("nothing to verify: the working tree is identical to %s. To judge what is committed, name an earlier revision, such as --base HEAD~1, or --base @{upstream} for all that is not pushed", e.Base)
}

// Verify judges the working tree, as it is now, against a revision or with "" the default one.
func (h *Host) Verify(ctx context.Context, revision string, progress func(step string)) (report.Report, error) {
	old, err := h.openBase(ctx, revision)
	if err != nil {
		return report.Report{}, err
	}
	defer old.close()
	settings, err := h.baseSettings(ctx, old)
	if err != nil {
		return report.Report{}, err
	}
	tree, err := old.files.Snapshot(ctx)
	if err != nil {
		return report.Report{}, err
	}
	if tree == old.tree {
		return report.Report{}, UnchangedError{old.name}
	}
	checks, err := h.OpenChecksAt(ctx, site.Place{Opened: old.files}, settings, progress)
	if err != nil {
		return report.Report{}, err
	}
	defer checks.Close()
	base, baseErr := checks.WithoutHidden(ctx, old.tree)
	tree, treeErr := checks.WithoutHidden(ctx, tree)
	if err := errors.Join(baseErr, treeErr); err != nil {
		return report.Report{}, err
	}
	changes, err := old.files.Changes(ctx, base, tree)
	if err != nil {
		return report.Report{}, err
	}
	checks.Prover.Pin(base, old.commit)
	p, err := checks.prove(ctx, base, tree)
	if err != nil {
		return report.Report{}, err
	}
	h.WarnOfUnaccepted(p, settings.Accept)
	return report.Report{Proof: p, Base: old.name, Files: len(changes), Require: settings.Require, SandboxGaps: checks.Guard.Confiner.Gaps(), Version: h.Version}, nil
}

// prove judges a tree against its base, and accepts the findings that the settings name.
func (c *Checks) prove(ctx context.Context, base, tree string) (*event.Proof, error) {
	began := time.Now()
	p, err := c.Prover.Prove(ctx, proof.Request{Base: base, Tree: tree, Scope: c.Settings.Scope})
	if c.host.Tracer != nil {
		c.host.Tracer.Proof(c.host.traceparent(), began, p)
	}
	if err := c.printable(ctx, err); err != nil {
		return nil, err
	}
	for _, name := range c.Settings.Accept {
		p.Accept(name, event.Acceptance{By: "user", Reason: "--accept " + name})
	}
	return p, nil
}

// WarnOfUnaccepted says so when an id has accepted nothing. A kind is a standing choice, and need not occur.
func (h *Host) WarnOfUnaccepted(p *event.Proof, accept []string) {
	for _, name := range accept {
		switch i := slices.IndexFunc(p.Findings, func(f event.Finding) bool { return f.ID == name }); {
		case event.FindingKind(name).Acceptable():
		case i < 0:
			h.Tell("tenon: warning: there is no finding %s to accept", name)
		case p.Findings[i].Kind == event.NotRun:
			h.Tell("tenon: warning: %s is of a test that was not run, which cannot be accepted", name)
		case p.Findings[i].Kind == event.Hollow:
			h.Tell("tenon: warning: %s is of a hollow test, which cannot be accepted; make it check what the code does", name)
		case p.Findings[i].Kind.Fails():
			h.Tell("tenon: warning: %s is of the kind %s, which fails a proof and cannot be accepted", name, p.Findings[i].Kind)
		}
	}
}

// VerifyCommit judges a commit against its first parent, without touching the checkout. One that changes nothing passes with no proof.
func (c *Checks) VerifyCommit(ctx context.Context, commit workspace.Revision) report.JudgedCommit {
	judged := report.JudgedCommit{Commit: commit.ID, Subject: commit.Subject}
	base, baseErr := c.Import(ctx, commit.Parent)
	tree, treeErr := c.Import(ctx, commit.ID)
	err := c.printable(ctx, errors.Join(baseErr, treeErr))
	if err == nil && base != tree {
		c.Prover.Pin(base, commit.Parent)
		c.Prover.Pin(tree, commit.ID)
		judged.Proof, err = c.prove(ctx, base, tree)
	}
	switch {
	case err != nil:
		judged.Error = err.Error()
	case judged.Proof == nil:
		judged.Passes = true
	default:
		judged.Passes = report.Report{Proof: judged.Proof, Require: c.Settings.Require}.Passes()
	}
	return judged
}
