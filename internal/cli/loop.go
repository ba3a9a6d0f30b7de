package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
	tasks "github.com/tenon/tenon/internal/loop/backlog"
	"github.com/tenon/tenon/internal/run"
)

type loopFlags struct {
	backlog, srd, goal, label string
	planOnly, dryRun, detach  bool
}

func (a *app) loopCommand() *cobra.Command {
	var f loopFlags
	cmd := &cobra.Command{
		Use:   "loop",
		Short: "Work a backlog in parallel lanes, and land what is proven and reviewed",
		Long: "Work a backlog in parallel lanes, and land what is proven and reviewed.\n\n" +
			"--max-cost is for the whole loop; without it, each task has the budget of a run. The other limits are for each run.",
		Example: "  tenon loop --backlog BACKLOG.md\n  tenon loop --goal \"Add coupons to the cart\" --plan-only > BACKLOG.md\n  tenon loop --issues ready --merge pr --max-cost 20 --detach",
		Args:    arguments(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.loop(cmd, f) },
	}
	cmd.Flags().StringVar(&f.backlog, "backlog", "", "work the tasks of this Markdown `file`")
	cmd.Flags().StringVar(&f.srd, "srd", "", "work the requirements in this SRD file or `folder`")
	cmd.Flags().StringVar(&f.goal, "goal", "", "have the planner make tasks of this `text`")
	cmd.Flags().StringVar(&f.label, "issues", "", "work the open GitHub issues that have this `label`")
	cmd.Flags().BoolVar(&f.planOnly, "plan-only", false, "print the plan as a backlog, and work nothing")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "say what would start and why the rest waits, asking no model")
	detachFlag(cmd, &f.detach)
	groupFlags(cmd, config.LoopGroup)
	groupFlags(cmd, config.ClusterGroup, config.StoreKey)
	settingFlags(cmd, "worktree")
	return cmd
}

func (a *app) loop(cmd *cobra.Command, f loopFlags) error {
	ctx := cmd.Context()
	switch sources := slices.DeleteFunc([]string{f.backlog, f.srd, f.goal, f.label}, func(s string) bool { return strings.TrimSpace(s) == "" }); {
	case len(sources) != 1:
		return errors.New("give exactly one of --backlog FILE, --srd PATH, --goal TEXT and --issues LABEL")
	case f.planOnly && (f.dryRun || f.detach), f.dryRun && f.detach:
		return errors.New("use only one of --plan-only, --dry-run and --detach")
	}
	dir, err := a.workDir()
	if err != nil {
		return err
	}
	s, err := a.newSession(cmd, dir, nil)
	if err != nil {
		return err
	}
	onCluster := s.options.Settings.Cluster.Temporal != "" && !f.planOnly
	if f.detach && !a.detached() && !onCluster {
		return a.detach(ctx, nil)
	}
	work, err := a.readWork(f, s.options.Settings)
	work.Dir = dir
	if err != nil {
		return err
	}
	if f.dryRun {
		return s.foresee(ctx, work)
	}
	open := func(host run.Host, options loop.Options) (*loop.Loop, error) {
		return loop.Start(ctx, host, work, options)
	}
	if onCluster {
		return s.handLoop(ctx, f.detach, open)
	}
	return s.driveLoop(ctx, f.planOnly, open)
}

func (a *app) readWork(f loopFlags, settings config.Settings) (work loop.Work, err error) {
	work = loop.Work{Goal: strings.TrimSpace(f.goal), Label: strings.TrimSpace(f.label), PlanOnly: f.planOnly}
	switch {
	case len(work.Goal) > run.MaxTaskBytes:
		err = fmt.Errorf("the goal is longer than the %d bytes allowed", run.MaxTaskBytes)
	case work.Goal != "":
		work.Source = "a goal"
	case work.Label != "":
		work.Source = "the issues labelled " + work.Label
	case f.backlog != "":
		work.Source = f.backlog
		work.Tasks, err = tasks.Read(a.userPath(f.backlog))
	default:
		var specs *tasks.Specs
		if specs, err = tasks.LoadSRDs(a.userPath(f.srd)); err == nil {
			work.Source = f.srd
			work.Tasks, err = specs.Tasks(settings.Loop.MaxWeight)
		}
	}
	if err == nil {
		work.Blueprint, err = a.loadBlueprint(settings.Blueprint)
	}
	return work, err
}

func (s *session) foresee(ctx context.Context, work loop.Work) error {
	host, err := s.host()
	if err != nil {
		return err
	}
	f, err := loop.Foresee(ctx, host, work, loop.Options{Run: s.options, Getenv: s.getenv})
	if err != nil {
		return err
	}
	if s.json {
		return s.printJSON(f)
	}
	if len(f.Plan) > 0 {
		fmt.Fprintf(s.stdout, "plan   %s: the planner is asked first, and until then a task with no paths owns them all\n", strings.Join(f.Plan, ", "))
	}
	for _, id := range f.Start {
		fmt.Fprintln(s.stdout, "start ", id)
	}
	for _, w := range f.Wait {
		fmt.Fprintf(s.stdout, "wait   %s: %s\n", w.ID, screen.Plain(w.Reason))
	}
	return nil
}

// driveLoop is drive for a loop. With --json it prints the loop's own events; those of its runs are in tenon logs.
func (s *session) driveLoop(ctx context.Context, planOnly bool, open func(run.Host, loop.Options) (*loop.Loop, error)) error {
	host, err := s.host()
	if err != nil {
		return err
	}
	s.display = newBacklog()
	table := screen.NewLanes(s.stderr, s.style(s.stderr) && screen.Style(!s.json))
	s.options.Watch = func(r store.Record) { s.display.add(func() { s.watchLoop(table, r) }) }
	l, err := open(host, loop.Options{Run: s.options, Getenv: s.getenv})
	if err != nil {
		return err
	}
	closeTable := table.Show(l.Report)
	report, err := l.Drive(ctx)
	s.display.wait()
	closeTable()
	switch {
	case err != nil:
		return exitError{exitFailed, fmt.Errorf("%w. The loop is interrupted; once that is mended, go on with: tenon resume %s", err, report.Loop)}
	case s.json, s.detached():
	case planOnly && report.Status == event.Succeeded:
		for _, task := range l.Plan() {
			if task.Concern != "" {
				s.tell("%s", screen.Concern(task.ID, task.Concern))
			}
		}
		s.tell("Planned, for %s. Edit the backlog, then: tenon loop --backlog FILE", screen.Cost(report.CostUSD))
		fmt.Fprint(s.stdout, screen.Plain(tasks.Format(l.Plan())))
	default:
		fmt.Fprintln(s.stderr)
		screen.Board(s.stdout, s.style(s.stdout), report)
	}
	return exitFor(report.Status)
}

func (s *session) watchLoop(table *screen.Lanes, r store.Record) {
	switch {
	case s.detached() && s.announced:
	case !s.detached() && !s.json:
		table.Event(r.Event)
	case store.IsLoop(r.Event.Run):
		s.announced = true
		fmt.Fprintf(s.stdout, "%s\n", r.JSON)
	}
}

// resumeLoop goes on with the flags and the tenon.toml that the loop had.
func (a *app) resumeLoop(cmd *cobra.Command, b *loop.Board, background bool, answers ...event.ItemAnswered) error {
	ctx := cmd.Context()
	dir := b.Started.Dir
	if b.Started.Portable {
		dir = a.journal.Shared.Clone
	} else if background && !a.detached() {
		return a.detach(ctx, nil)
	}
	s, err := a.newSession(cmd, dir, &event.Setup{Flags: b.Setup.Flags, RepoFile: b.Setup.RepoFile, RepoText: b.Setup.RepoText})
	if err != nil {
		return err
	}
	open := func(host run.Host, options loop.Options) (*loop.Loop, error) {
		return loop.Resume(ctx, host, b.ID, options, answers...)
	}
	if b.Started.Portable {
		err = s.handLoop(ctx, background, open)
	} else {
		err = s.driveLoop(ctx, b.Started.PlanOnly, open)
	}
	if errors.Is(err, store.ErrOwned) {
		return fmt.Errorf("%w; see it with tenon board %[2]s, or stop it first with tenon stop %[2]s", err, b.ID)
	}
	return err
}
