package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/textfile"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/loop/backlog"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/run"
)

// maxBacklogNotes keeps a tracker with many odd cards from filling the screen.
const maxBacklogNotes = 10

// readWork reads what the flags name. The backlog is nil for a goal and for issues, whose tasks are not known yet.
func (a *app) readWork(f loopFlags, dir string, settings config.Settings) (work loop.Work, read *backlog.Backlog, err error) {
	work = loop.Work{Dir: dir, Goal: strings.TrimSpace(f.goal), Label: strings.TrimSpace(f.label), PlanOnly: f.planOnly}
	switch {
	case len(work.Goal) > run.MaxTaskBytes:
		err = fmt.Errorf("the goal is longer than the %d bytes allowed", run.MaxTaskBytes)
	case work.Goal != "":
		work.Source = "a goal"
	case work.Label != "":
		work.Source = "the issues labelled " + work.Label
	case f.goalFile != "":
		work.Source = f.goalFile
		work.Goal, err = a.readGoal(f.goalFile)
	case f.backlog != "":
		work.Source = f.backlog
		read, err = a.readBacklog(f.backlog, dir, settings)
	default:
		work.Source = f.srd
		read, err = a.readSRDs(f.srd, settings.Loop.MaxWeight)
	}
	if err != nil {
		return work, nil, err
	}
	if read != nil {
		work.Tasks = read.Tasks
	}
	work.Blueprint, err = a.loadBlueprint(settings.Blueprint)
	return work, read, err
}

func (a *app) readGoal(file string) (string, error) {
	const lead = "Do the work that this file asks for. Leave out what it marks as done.\n\n"
	text, err := textfile.Read(a.userPath(file), run.MaxTaskBytes/2)
	if err == nil && strings.TrimSpace(text) == "" {
		err = fmt.Errorf("%s is empty; write in it what is to be done", file)
	}
	return lead + text, err
}

func (a *app) readBacklog(path, dir string, settings config.Settings) (*backlog.Backlog, error) {
	read, err := backlog.Reader{Repository: backlog.RepositoryOf(dir), Hidden: settings.Sandbox.Hide}.Read(a.userPath(path))
	if fault, ok := errors.AsType[backlog.Fault](err); ok {
		if info, statErr := os.Stat(fault.File); statErr == nil && info.Mode().IsRegular() && info.Size() > 0 {
			err = fmt.Errorf("%w\nOr have the planner read the file as it is: tenon loop --goal-file %s --plan-only", err, runner.Quote(fault.File))
		}
	}
	return read, err
}

func (a *app) readSRDs(path string, maxWeight int) (*backlog.Backlog, error) {
	specs, err := backlog.LoadSRDs(a.userPath(path))
	if err != nil {
		return nil, err
	}
	tasks, err := specs.Tasks(maxWeight)
	return &backlog.Backlog{Format: prose.Count(len(specs.SRDs), "SRD"), Tasks: tasks, Total: len(tasks)}, err
}

// tellBacklog says how a file was understood, while nothing is spent yet.
func (a *app) tellBacklog(source string, read *backlog.Backlog, cuttable bool) {
	open := read.Open(cuttable)
	line := fmt.Sprintf("Read %s as %s: %s, %d open", source, read.Format, prose.Count(read.Total, "task"), open)
	if waiting := read.Open(true) - open; waiting > 0 {
		line += fmt.Sprintf(", %d only with --cuttable", waiting)
	}
	if open == 0 {
		line += ". There is nothing to do"
	}
	a.tell("%s.", line)
	notes := slices.Clone(read.Notes)
	for _, why := range slices.Sorted(maps.Keys(read.SetAside)) {
		if !cuttable {
			notes = append(notes, fmt.Sprintf("set aside, as %s: %s", why, strings.Join(read.SetAside[why], ", ")))
		}
	}
	for _, note := range notes[:min(len(notes), maxBacklogNotes)] {
		a.tell("note: %s", prose.Line(note, 400))
	}
	if more := len(notes) - maxBacklogNotes; more > 0 {
		a.tell("note: and %d more", more)
	}
}

// hasNothingToDo reports whether no loop need start. With no task open, one still has its output to give or a release to make.
func (a *app) hasNothingToDo(f loopFlags, read *backlog.Backlog, settings config.Loop) bool {
	wantsLoop := f.dryRun || f.planOnly || f.detach || a.json || settings.Release != "" || settings.Push
	return read.Open(settings.Cuttable) == 0 && !wantsLoop
}
