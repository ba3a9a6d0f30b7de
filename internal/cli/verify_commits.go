package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/proof"
	"github.com/tenon/tenon/internal/report"
)

// verifyCommits judges each commit of a range against its first parent.
func (a *app) verifyCommits(cmd *cobra.Command, v verifyFlags) error {
	for _, other := range []string{"base", "output", "if-changed"} {
		if cmd.Flags().Changed(other) {
			return fmt.Errorf("--%s is for one change, and --commits judges many; leave one of them out", other)
		}
	}
	format, err := a.printedFormat(v.format)
	if err != nil {
		return err
	} else if format != report.Text && format != report.JSON {
		return fmt.Errorf("--commits prints text or json, and not %s", format)
	}
	site, err := a.openProofSite(cmd)
	if err != nil {
		return err
	}
	defer site.workspace.Close()
	commits, err := site.workspace.Commits(cmd.Context(), v.commits)
	if err != nil {
		return fmt.Errorf("--commits: %w", err)
	}
	history := report.History{Commits: []report.JudgedCommit{}}
	for i, commit := range commits {
		a.tell("%s", report.Defuse(fmt.Sprintf("Commit %d of %d: %.10s %s", i+1, len(commits), commit.ID, screen.Line(commit.Subject, 72))))
		judged := a.judgeCommit(cmd.Context(), site, commit)
		if err = cmd.Context().Err(); err != nil {
			break // those that were judged are still worth printing
		}
		history.Commits = append(history.Commits, judged)
	}
	text, renderErr := history.Render(format, a.style(a.stdout))
	_, writeErr := a.stdout.Write(text)
	if err := errors.Join(err, renderErr, writeErr); err != nil {
		return err
	}
	if slices.ContainsFunc(history.Commits, func(c report.JudgedCommit) bool { return !c.Passes }) {
		return exitError{exitFailed, nil}
	}
	return nil
}

func (a *app) judgeCommit(ctx context.Context, site *proofSite, commit workspace.Revision) report.JudgedCommit {
	judged := report.JudgedCommit{Commit: commit.ID, Subject: commit.Subject}
	base, baseErr := site.workspace.Import(ctx, commit.Parent)
	tree, treeErr := site.workspace.Import(ctx, commit.ID)
	err := errors.Join(baseErr, treeErr)
	if err == nil && base != tree {
		site.prover.Pin(base, commit.Parent)
		site.prover.Pin(tree, commit.ID)
		began := time.Now()
		judged.Proof, err = site.prover.Prove(ctx, proof.Request{Base: base, Tree: tree, Scope: site.settings.Scope})
		a.traceProof(began, judged.Proof)
	}
	switch err := site.failure(ctx, err); {
	case err != nil:
		judged.Error = err.Error()
	case judged.Proof == nil:
		judged.Passes = true
	default:
		for _, name := range site.settings.Accept {
			judged.Proof.Accept(name, event.Acceptance{By: "user", Reason: "--accept " + name})
		}
		judged.Passes = report.Report{Proof: judged.Proof, Require: site.settings.Require}.Passes()
	}
	return judged
}
