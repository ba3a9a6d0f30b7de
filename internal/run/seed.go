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
	"github.com/tenon/tenon/internal/blueprint"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/proc"
	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/internal/window"
)

const (
	seedTimeout = time.Minute
	// maxSeedOutput bounds the memory that a seed command can take.
	maxSeedOutput = 8 << 20
)

// seed fills a region. What cannot be had is left out with a notice.
func (r *Run) seed(ctx context.Context, s engine.Seed) error {
	var text string
	var err error
	switch seed := s.Region.Seed; {
	case seed.Task:
		text = window.CutEnd(r.state.Started.Task, s.Limit)
	case seed.Command != "":
		text, err = r.seedCommand(ctx, s.Region)
		text = window.CutEnd(text, s.Limit)
	case len(seed.Files)+len(seed.FirstOf) > 0:
		var files []window.File
		files, err = r.seedFiles(ctx, seed)
		text = window.JoinFiles(files, s.Limit, s.Region.KeepWhole)
	default:
		text = window.CutEnd(seed.Literal, s.Limit)
	}
	if err != nil {
		return err
	}
	return r.record(&event.RegionWritten{Region: s.Region.Name, Source: event.FromSeed, Text: text})
}

func (r *Run) notice(format string, args ...any) error {
	return r.record(&event.Notice{Text: r.mask(fmt.Sprintf(format, args...))})
}

func (r *Run) seedFiles(ctx context.Context, seed *blueprint.Seed) (files []window.File, err error) {
	for _, path := range seed.Files {
		if files, err = r.readSeed(r.box, path, path, files); err != nil {
			return nil, err
		}
	}
	for _, pattern := range seed.FirstOf {
		if files, err = r.matchingFiles(ctx, pattern); err != nil || len(files) > 0 {
			break
		}
	}
	return files, err
}

// matchingFiles reads the files of that path that bear on the workspace: its own, then
// those above it in the repository and, for "**/NAME", those below.
func (r *Run) matchingFiles(ctx context.Context, pattern string) ([]window.File, error) {
	name, anywhere := strings.CutPrefix(pattern, "**/")
	files, err := r.readSeed(r.box, name, name, nil)
	up := ""
	for dir := r.workspace.Dir; dir != r.workspace.Root && dir != filepath.Dir(dir) && err == nil; {
		dir, up = filepath.Dir(dir), up+"../"
		files, err = r.readSeed(tool.NewBox(tool.Options{Dir: dir, Mask: r.mask}), name, up+name, files)
	}
	if err != nil || !anywhere {
		return files, err
	}
	below, err := r.workspace.Named(ctx, name)
	for _, path := range below {
		// On a file system that ignores case, the first read has found this one already.
		again := strings.EqualFold(path, name) && len(files) > 0 && files[0].Path == name
		if !again && err == nil {
			files, err = r.readSeed(r.box, path, path, files)
		}
	}
	return files, err
}

func (r *Run) readSeed(box *tool.Box, path, shown string, files []window.File) ([]window.File, error) {
	text, err := box.ReadText(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && strings.TrimSpace(text) == "":
		return files, nil
	case err != nil:
		return files, r.notice("%s is not given to the model: %v", shown, err)
	}
	return append(files, window.File{Path: shown, Text: strings.ReplaceAll(text, "\r\n", "\n")}), nil
}

func (r *Run) seedCommand(ctx context.Context, region *blueprint.Region) (string, error) {
	command := region.Seed.Command
	if !r.Settings.AllowSeedCommands || r.state.Setup.Permissions[tool.Bash] == event.Deny {
		return "", r.notice("Region %s is left empty: its seed command was skipped, as the settings ask.", region.Name)
	}
	if r.state.Tree() == "" && r.snapshot == nil {
		if err := r.recordSnapshot(r.checkpoint(ctx)()); err != nil {
			return "", err
		}
	}
	stdout, stderr := &cappedBuffer{room: maxSeedOutput}, &cappedBuffer{room: 4096}
	exit, err := r.shell.Run(ctx, proc.Command{Script: command, Dir: r.workspace.Dir, Timeout: seedTimeout, Stdout: stdout, Stderr: stderr})
	switch {
	case err != nil:
		return "", fmt.Errorf("run the seed command of region %s: %w", region.Name, err)
	case exit.TimedOut:
		return "", r.notice("Region %s is left empty: `%s` took longer than %s.", region.Name, command, seedTimeout)
	case exit.Code != 0:
		complaint, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
		return "", r.notice("Region %s is left empty: `%s` exited with %d: %s", region.Name, command, exit.Code, cmp.Or(complaint, "no message"))
	}
	return strings.TrimSpace(strings.ToValidUTF8(r.mask(stdout.String()), "?")), nil
}

// cappedBuffer keeps the start of what it is given.
type cappedBuffer struct {
	strings.Builder
	room int
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	b.Builder.Write(p[:min(len(p), b.room-b.Len())])
	return len(p), nil
}
