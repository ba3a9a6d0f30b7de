package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/run/ownership"
	"github.com/tenon/tenon/internal/site"
	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/internal/tool/toolbox"
)

const seedTimeout = time.Minute

// seed fills a region. What cannot be had is left out with a notice.
func (r *Run) seed(ctx context.Context, job engine.Job, s engine.Seed) error {
	started, permissions := job.Worker.Started, job.Worker.Setup.Permissions
	var text string
	var paths []string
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
	case len(seed.Files)+len(seed.FirstOf) > 0:
		var files []window.File
		files, err = r.seedFiles(ctx, seed)
		text = window.JoinFiles(files, s.Limit, s.Region.KeepWhole)
		for _, f := range files {
			paths = append(paths, f.Path)
		}
	default:
		text = window.CutEnd(seed.Literal, s.Limit)
	}
	if err != nil {
		return err
	}
	return r.record(event.Wrap(job.Items, &event.RegionWritten{Region: s.Region.Name, Source: event.FromSeed, Text: text, Files: paths}))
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

func (r *Run) seedFiles(ctx context.Context, seed *blueprint.Seed) (files []window.File, err error) {
	for _, path := range seed.Files {
		if files, err = r.readSeed(r.workplaces.author.Tools, path, path, files); err != nil {
			return nil, err
		}
	}
	// Files in subfolders speak only for those, so they do not end the search for the project's own.
	var nested []window.File
	for _, pattern := range seed.FirstOf {
		own, below, err := r.matchingFiles(ctx, pattern)
		nested = append(nested, below...)
		if err != nil || len(own) > 0 {
			return append(own, nested...), err
		}
	}
	return append(files, nested...), nil
}

// matchingFiles reads the workspace's file of that path and those above it in the repository.
// For "**/NAME" it also reads those below.
func (r *Run) matchingFiles(ctx context.Context, pattern string) (own, below []window.File, err error) {
	name, anywhere := strings.CutPrefix(pattern, "**/")
	var listed []string
	if anywhere {
		listed, err = r.site.Files.Named(ctx, name)
	}
	// The listing knows how the name is really spelt, but leaves out a file that git ignores.
	spelt := name
	if len(listed) > 0 && !strings.Contains(listed[0], "/") {
		spelt, listed = listed[0], listed[1:]
	}
	if err == nil {
		own, err = r.readSeed(r.workplaces.author.Tools, spelt, spelt, nil)
	}
	up := ""
	for dir := r.site.Files.Dir; dir != r.site.Files.Root && dir != filepath.Dir(dir) && err == nil; {
		dir = filepath.Dir(dir)
		up = up + "../"
		own, err = r.readSeed(toolbox.New(toolbox.Options{Dir: dir, Mask: r.mask, Hides: r.workplaces.author.Sandbox.Hides}), name, up+name, own)
	}
	for i := 0; i < len(listed) && err == nil; i++ {
		below, err = r.readSeed(r.workplaces.author.Tools, listed[i], listed[i], below)
	}
	return own, below, err
}

// readSeed adds a file to the others, under the name that the model is shown. One that is missing or empty adds nothing.
func (r *Run) readSeed(box *toolbox.Box, path, shown string, files []window.File) ([]window.File, error) {
	text, err := box.ReadText(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && strings.TrimSpace(text) == "":
		return files, nil
	case err != nil:
		return files, r.notice("%s is not given to the model: %v", shown, err)
	}
	return append(files, window.File{Path: shown, Text: strings.ReplaceAll(text, "\r\n", "\n")}), nil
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
