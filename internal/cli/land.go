package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/run"
)

// landingKeys are the settings of a loop that also bear on one change.
var landingKeys = []string{"merge", "follow", "follow_rounds", "push", "skip_pre_push", "remote", "sensitive", "commit_subject", "ci_timeout", "ci_settle"}

func (a *app) landCommand() *cobra.Command {
	var detach bool
	cmd := &cobra.Command{
		Use:   "land RUN",
		Short: "Commit a run's change on your branch, or open a pull request for it",
		Long: "Commit a run's change on your branch, or open a pull request for it.\n\n" +
			"Only the run's own change is committed. If it was proved on top of work that is not committed, it is proved again without that.\n" +
			"The default is --merge local, unless your settings name pr or pr-auto. --merge none only makes the branch tenon/RUN.",
		Example:           "  tenon land last\n  tenon land last --merge pr --follow",
		Args:              argumentCount(0, 1),
		ValidArgsFunction: a.completeRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			_, id, err := a.findChangePastAsk(args)
			if err != nil {
				return err
			}
			if detach && !a.isDetached() {
				return a.detach(cmd.Context(), nil)
			}
			a.checkLanding(cmd.Context(), id)
			return a.newSession().land(cmd.Context(), id)
		},
	}
	detachFlag(cmd, &detach)
	namedSettingFlags(cmd, landingKeys...)
	describeMerge(cmd, "`mode` of landing the change: local, pr, pr-auto, or none for only a branch (default local)")
	settingFlags(cmd, "worktree", "blueprint", "attempts")
	return cmd
}

// describeMerge gives --merge the help of a command whose default is not a loop's.
func describeMerge(cmd *cobra.Command, usage string) { cmd.Flags().Lookup("merge").Usage = usage }

// land takes a run that has succeeded through a loop of one lane.
func (s *session) land(ctx context.Context, id string) error {
	work, options, err := s.host.WorkOfRun(id)
	if err != nil {
		return err
	}
	return s.startLoop(ctx, work, options)
}

func (s *session) startLoop(ctx context.Context, work loop.Work, options run.Options) error {
	return s.driveLoop(ctx, false, func(connect connector) (*loop.Loop, error) {
		if err := connect(&options); err != nil {
			return nil, err
		}
		return s.host.StartLoop(ctx, work, options)
	})
}

// landsAtOnce reports whether a run that ended so was started with --merge, and is now due to be landed.
func (s *session) landsAtOnce(r event.Receipt) bool {
	return r.Status == event.Succeeded && len(r.Files) > 0 && s.host.MergeOf(r.Run) != ""
}

func (a *app) followCommand() *cobra.Command {
	var detach bool
	cmd := &cobra.Command{
		Use:   "follow PR",
		Short: "Stay with a pull request: mend its CI, answer its reviews and keep it up to date",
		Long: "Stay with a pull request until it is merged or closed, or --max-cost or --follow-rounds is spent.\n\n" +
			"PR is its number or its address. Only comments by people with write access become work. Every push has a new proof and a\n" +
			"fresh review, and none is forced. With --merge pr-auto, a pull request that tenon opened is also merged.",
		Example: "  tenon follow 12 --detach",
		Args:    argumentCount(1, 1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.follow(cmd.Context(), args[0], detach) },
	}
	detachFlag(cmd, &detach)
	namedSettingFlags(cmd, "merge", "follow_rounds", "skip_pre_push", "remote", "sensitive", "ci_timeout", "ci_settle")
	describeMerge(cmd, "`mode`: pr leaves the merge to you, and pr-auto makes it (default pr)")
	settingFlags(cmd, "worktree", "attempts")
	return cmd
}

func (a *app) follow(ctx context.Context, pull string, detach bool) error {
	if detach && !a.isDetached() {
		return a.detach(ctx, nil)
	}
	dir, err := a.host.WorkDir()
	if err != nil {
		return err
	}
	// A mode in a settings file is meant for loops, and must not make this merge.
	options, err := a.host.Options(host.Scope{Dir: dir, Overrides: map[string]string{"merge": string(event.MergePR), "follow": "true", "push": "false"}})
	if err != nil {
		return err
	}
	if !options.Settings.Loop.Merge.OpensPulls() {
		return errors.New("a pull request is followed with --merge pr or pr-auto")
	}
	work := loop.Work{Dir: dir, Pull: pull}
	if work.Blueprint, err = a.loadBlueprint(options.Settings.Blueprint); err != nil {
		return err
	}
	a.checkNewLoop(ctx, work, options)
	return a.newSession().startLoop(ctx, work, options)
}
