package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/loop/backlog"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/run"
)

type loopFlags struct {
	backlog, srd, goal, goalFile, label string
	planOnly, dryRun, detach            bool
	watch                               bool
}

func (a *app) loopCommand() *cobra.Command {
	var f loopFlags
	cmd := &cobra.Command{
		Use:   "loop",
		Short: "Work a backlog in parallel lanes, and land what is proven and reviewed",
		Long: "Work a backlog in parallel lanes, and land what is proven and reviewed.\n\n" +
			"--max-cost is for the whole loop; without it, each task adds the budget of a run, up to $100 in all. The other limits are for each run.",
		Example: "  tenon loop --backlog BACKLOG.md\n  tenon loop --goal \"Add coupons to the cart\" --plan-only > BACKLOG.md\n  tenon loop --issues ready --merge pr --max-cost 20 --detach",
		Args:    argumentCount(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.loop(cmd.Context(), f) },
	}
	cmd.Flags().StringVar(&f.backlog, "backlog", "", "work the tasks of this file or `folder`: tenon's, Backlog.md, spec-kit, Kiro, OpenSpec, Taskmaster or beads")
	cmd.Flags().StringVar(&f.srd, "srd", "", "work the requirements in this SRD file or `folder`")
	cmd.Flags().StringVar(&f.goal, "goal", "", "have the planner make tasks of this `text`")
	cmd.Flags().StringVar(&f.goalFile, "goal-file", "", "have the planner make tasks of this `file`, in any form")
	cmd.Flags().StringVar(&f.label, "issues", "", "work the open GitHub issues that have this `label`")
	cmd.Flags().BoolVar(&f.planOnly, "plan-only", false, "print the plan as a backlog, and work nothing")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "say what would start and why the rest waits, asking no model")
	cmd.Flags().BoolVar(&f.watch, "watch", false, "keep taking new issues or backlog entries, within --daily-cost, until stopped")
	detachFlag(cmd, &f.detach)
	groupFlags(cmd, config.LoopGroup)
	groupFlags(cmd, config.ClusterGroup, config.StoreKey)
	settingFlags(cmd, "worktree")
	return cmd
}

func (a *app) loop(ctx context.Context, f loopFlags) error {
	sources := slices.DeleteFunc([]string{f.backlog, f.srd, f.goal, f.goalFile, f.label}, func(s string) bool { return strings.TrimSpace(s) == "" })
	switch {
	case len(sources) != 1:
		return errors.New("give exactly one of --backlog FILE, --srd PATH, --goal TEXT, --goal-file FILE and --issues LABEL")
	case f.planOnly && f.dryRun, f.planOnly && f.detach, f.dryRun && f.detach:
		return errors.New("use only one of --plan-only, --dry-run and --detach")
	}
	if err := f.checkWatching(); err != nil {
		return err
	}
	dir, err := a.host.WorkDir()
	if err != nil {
		return err
	}
	options, err := a.host.Options(host.Scope{Dir: dir})
	if err != nil {
		return err
	}
	onCluster := options.Settings.Cluster.Temporal != "" && !f.planOnly
	if f.watch && onCluster {
		return errors.New("--watch stands by on one machine, and cannot hand tasks to workers; leave out --temporal, and the setting and variable of that name")
	}
	if f.detach && !a.isDetached() && !onCluster {
		return a.detach(ctx, nil)
	}
	work, read, err := a.readWork(f, dir, options.Settings)
	if err != nil {
		return err
	}
	a.checkNewLoop(ctx, work, options)
	if read != nil {
		a.tellBacklog(work.Source, read, options.Settings.Loop.Cuttable)
	}
	switch {
	case f.watch:
		return a.watch(ctx, f, work, options)
	case read != nil && a.hasNothingToDo(f, read, options.Settings.Loop):
		return nil
	case f.dryRun:
		return a.printForecast(ctx, work, options)
	}
	open := func(connect connector) (*loop.Loop, error) {
		if err := connect(&options); err != nil {
			return nil, err
		}
		return a.host.StartLoop(ctx, work, options)
	}
	if onCluster {
		return a.newSession().handLoopToCluster(ctx, f.detach, open)
	}
	return a.newSession().driveLoop(ctx, f.planOnly, open)
}

func (a *app) printForecast(ctx context.Context, work loop.Work, options run.Options) error {
	if err := a.host.Open(); err != nil {
		return err
	}
	f, err := loop.Foresee(ctx, a.host.Runtime, work, options)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(f)
	}
	fmt.Fprintln(a.stdout, "limit ", prose.LoopLimit(f.MaxCostUSD, f.CeilingUSD))
	if len(f.Plan) > 0 {
		fmt.Fprintf(a.stdout, "plan   %s: the planner is asked first, and until then a task with no paths owns them all\n", strings.Join(f.Plan, ", "))
	}
	for _, id := range f.Start {
		fmt.Fprintln(a.stdout, "start ", id)
	}
	for _, w := range f.Wait {
		fmt.Fprintf(a.stdout, "wait   %s: %s\n", w.ID, prose.Plain(w.Reason))
	}
	return nil
}

// driveLoop opens a loop, shows it to its end, and returns the exit code for how it ended. With --json it
// prints the loop's own events; tenon logs has those of its runs.
func (s *session) driveLoop(ctx context.Context, planOnly bool, open func(connector) (*loop.Loop, error)) error {
	l, err := open(func(options *run.Options) error {
		options.Watch = func(r store.Record) { s.display.add(func() { s.watchLoop(r) }) }
		return nil
	})
	if err != nil {
		return err
	}
	closeTable := func() {}
	if !s.json {
		closeTable = s.terminal.ShowLanes(l.Report)
	}
	s.listen(ctx, l.ID())
	report, err := l.Drive(ctx)
	s.display.wait()
	closeTable()
	switch {
	case err != nil:
		return exitError{exitFailed, fmt.Errorf("%w. The loop is interrupted; once that is mended, go on with: tenon resume %s", err, report.Loop)}
	case s.json, s.isDetached():
		// The events have been printed.
	case planOnly && report.Status == event.Succeeded:
		for _, task := range l.Plan() {
			if task.Concern != "" {
				s.tell("%s", prose.Concern(task.ID, task.Concern))
			}
		}
		s.tell("Planned, for %s. Edit the backlog, then: tenon loop --backlog FILE", prose.Cost(report.CostUSD))
		fmt.Fprint(s.verbatim(), prose.Plain(backlog.Format(l.Plan())))
	default:
		fmt.Fprintln(s.stderr)
		writeBoard(s.terminal.Out, report)
	}
	return exitFor(report.Status)
}

func (s *session) watchLoop(r store.Record) {
	switch {
	case s.isDetached() && s.toldParent:
		// The parent process reads only the first event.
	case !s.isDetached() && !s.json:
		_ = s.terminal.Err.WriteLoopLine(r.Event) // the loop goes on without its progress
	case store.IsLoop(r.Event.Run):
		s.toldParent = true
		fmt.Fprintf(s.verbatim(), "%s\n", r.JSON)
	}
}

// resumeLoop goes on with a loop: here, or for a cluster's on its workers.
func (a *app) resumeLoop(ctx context.Context, b *board.Board, background bool, answers ...event.ItemAnswered) (err error) {
	open := func(connect connector) (*loop.Loop, error) {
		return a.host.ResumeLoop(ctx, b.ID, host.Resumption{Connect: connect, Answers: answers})
	}
	if background && !a.isDetached() && !b.Started.Portable {
		return a.detach(ctx, nil)
	}
	a.checkResumedLoop(ctx, b)
	if b.Started.Portable {
		err = a.newSession().handLoopToCluster(ctx, background, open)
	} else {
		err = a.newSession().driveLoop(ctx, b.Started.PlanOnly, open)
	}
	if errors.Is(err, store.ErrOwned) {
		return fmt.Errorf("%w; see it with tenon board %[2]s, or stop it first with tenon stop %[2]s", err, b.ID)
	}
	return err
}
