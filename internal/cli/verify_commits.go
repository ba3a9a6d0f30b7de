package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/internal/report"
	"github.com/tenon/tenon/internal/report/prose"
)

// verifyCommits judges each commit of a range against its first parent.
func (a *app) verifyCommits(ctx context.Context, v verifyFlags) error {
	format, err := a.printedFormat(v.format)
	if err != nil {
		return err
	}
	if format != report.Text && format != report.JSON {
		return fmt.Errorf("--commits prints text or json, and not %s", format)
	}
	checks, err := a.host.OpenChecks(ctx, a.verifyProgress())
	if err != nil {
		return err
	}
	defer checks.Close()
	commits, err := checks.Files.Commits(ctx, v.commits)
	if err != nil {
		return fmt.Errorf("--commits: %w", err)
	}
	history := report.History{Commits: []report.JudgedCommit{}}
	for i, commit := range commits {
		a.tell("%s", report.Defuse(fmt.Sprintf("Commit %d of %d: %.10s %s", i+1, len(commits), commit.ID, prose.Line(commit.Subject, 72))))
		judged := checks.VerifyCommit(ctx, commit)
		if err = ctx.Err(); err != nil {
			break // those that were judged are still worth printing
		}
		history.Commits = append(history.Commits, judged)
	}
	text, renderErr := history.Render(format, a.style(a.stdout))
	_, writeErr := a.outputFor(format).Write(text)
	if err := errors.Join(err, renderErr, writeErr); err != nil {
		return err
	}
	if slices.ContainsFunc(history.Commits, func(c report.JudgedCommit) bool { return !c.Passes }) {
		return exitError{exitFailed, nil}
	}
	return nil
}
