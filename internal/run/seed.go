package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/run/ownership"
	"github.com/tenon/tenon/internal/site"
	"github.com/tenon/tenon/internal/tool"
)

const seedTimeout = time.Minute

// seed fills a region. What cannot be had is left out with a notice.
func (r *Run) seed(ctx context.Context, job engine.Job, s engine.Seed) error {
	started, permissions := job.Worker.Started, job.Worker.Setup.Permissions
	var text string
	var files []window.File
	var err error
	switch seed := s.Region.Seed; {
	case seed.Task:
		text = window.CutEnd(started.Task, s.Limit)
	case seed.Input != "":
		text = window.CutEnd(started.Inputs[seed.Input], s.Limit)
	case len(seed.Tools) > 0:
		text = window.CutEnd(r.seedTools(ctx, seed.Tools, permissions), s.Limit)
	case seed.Command != "":
		text, err = r.seedCommand(ctx, s.Region, permissions)
		text = window.CutEnd(text, s.Limit)
	case len(seed.Files) > 0:
		files, err = r.seedFiles(seed.Files)
		if err == nil {
			text, files, err = r.joinFiles(files, s.Limit, s.Region.KeepWhole)
		}
	case len(seed.FirstOf) > 0:
		text, files, err = r.seedRules(ctx, seed.FirstOf, s.Limit, s.Region.KeepWhole)
	case seed.Skills:
		text, files, err = r.seedSkills(s.Limit)
	default:
		text = window.CutEnd(seed.Literal, s.Limit)
	}
	if err != nil {
		return err
	}
	var paths []string
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	return r.record(event.Wrap(job.Items, &event.RegionWritten{Region: s.Region.Name, Source: event.FromSeed, Text: text, Files: paths}))
}

// joinFiles returns the text of the files that fit the limit, and those files. It tells the user of the others.
func (r *Run) joinFiles(files []window.File, limit int, whole bool) (text string, given []window.File, err error) {
	text, given, omitted := window.JoinFiles(files, limit, whole)
	if len(omitted) > 0 {
		err = r.notice("The model is given only the name of %s, as there is room for %d bytes of such files. It can read the rest itself.",
			window.List(omitted), limit)
	}
	return text, given, err
}

// seedTools leaves out those that the user denies.
func (r *Run) seedTools(ctx context.Context, names []string, permissions map[string]event.Permission) string {
	var parts []string
	for _, name := range names {
		if permissions[name] != event.Deny {
			parts = append(parts, name+":\n"+r.workplaces.author.Tools.Run(ctx, event.Call{Name: name}, 0).Text)
		}
	}
	return strings.Join(parts, "\n\n")
}

// seedFiles reads those of the files that exist and are not empty.
func (r *Run) seedFiles(paths []string) (files []window.File, err error) {
	for _, path := range paths {
		text, failure := r.workplaces.author.Tools.ReadText(path)
		switch {
		case failure == nil && strings.TrimSpace(text) != "":
			files = append(files, window.File{Path: path, Text: strings.ReplaceAll(text, "\r\n", "\n")})
		case failure != nil && !errors.Is(failure, fs.ErrNotExist):
			err = cmp.Or(err, r.notice("%s is not given to the model: %v", path, failure))
		}
	}
	return files, err
}

func (r *Run) seedCommand(ctx context.Context, region *blueprint.Region, permissions map[string]event.Permission) (string, error) {
	command := region.Seed.Command
	if !r.options.Settings.AllowSeedCommands || permissions[tool.Bash] == event.Deny {
		return "", r.notice("Region %s is left empty: its seed command was skipped, as the settings ask.", region.Name)
	}
	// The command may change files, so there must be a checkpoint before it.
	if r.state.Tree() == "" && r.checkpoints.pending == nil {
		if err := r.checkpoints.recordNow(ctx); err != nil {
			return "", err
		}
	}
	if err := r.checkpoints.beginWriting(ctx, ownership.Process); err != nil {
		return "", err
	}
	result, err := r.workplaces.author.RunScript(ctx, site.Script{Text: command, Timeout: seedTimeout, SplitOutput: true})
	err = cmp.Or(err, r.endCall(ctx))
	switch {
	case err != nil:
		return "", fmt.Errorf("run the seed command of region %s: %w", region.Name, err)
	case result.TimedOut:
		return "", r.notice("Region %s is left empty: `%s` took longer than %s.", region.Name, command, seedTimeout)
	case result.Code != 0:
		const longestComplaint = 4096
		complaint, _, _ := strings.Cut(strings.TrimSpace(result.Errors), "\n")
		complaint = cmp.Or(window.CutEnd(complaint, longestComplaint), "no message")
		return "", r.notice("Region %s is left empty: `%s` exited with %d: %s", region.Name, command, result.Code, complaint)
	}
	return strings.TrimSpace(strings.ToValidUTF8(result.Output, "?")), nil
}
