package run

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/agentcli"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/git/scratch"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/internal/tool/toolbox"
)

// bench is a folder to work in, with its sandbox and its tools.
type bench struct {
	sandbox *sandbox.Box
	tools   *toolbox.Box
	area    sandbox.Area
	dir     string
	// copy is set for a reviewer's bench, and briefing is the event that opened its review.
	copy     *scratch.Copy
	briefing int64
	// home is that of a CLI that reviews here.
	home *agentcli.Home
}

func (b *bench) close() {
	if b == nil {
		return
	}
	b.sandbox.Close()
	if b.copy != nil {
		b.copy.Release()
	}
	if b.home != nil {
		_ = b.home.Dispose() // a later sweep removes what is left
	}
}

// confine picks the sandbox. A blueprint that can run nothing and reach no host needs none.
func (r *Run) confine(ctx context.Context, b *blueprint.Blueprint, hasAgents bool) (err error) {
	r.guard, err = NewGuard(ctx, r.Host, r.Settings, r.Providers)
	runs := hasAgents || changesFiles(b) || grants(b, func(name string) bool { return name == tool.WebFetch }) || slices.ContainsFunc(b.Family(), seedsByCommand)
	if errors.Is(err, sandbox.ErrUnavailable) && !runs {
		r.Settings.Sandbox.Off = true
		r.guard, err = NewGuard(ctx, r.Host, r.Settings, r.Providers)
	}
	return err
}

func seedsByCommand(b *blueprint.Blueprint) bool {
	return slices.ContainsFunc(b.Regions, func(r *blueprint.Region) bool { return r.Seed != nil && r.Seed.Command != "" })
}

// grants reports whether any stage, or any worker, may use a tool of that sort.
func grants(b *blueprint.Blueprint, sort func(name string) bool) bool {
	return slices.ContainsFunc(b.Family(), func(b *blueprint.Blueprint) bool {
		return slices.ContainsFunc(b.Stages, func(s *blueprint.Stage) bool { return slices.ContainsFunc(s.Tools, sort) })
	})
}

func (r *Run) openBench(area sandbox.Area, dir string, files func(context.Context) ([]string, error)) (*bench, error) {
	box, err := r.guard.Confiner.Open(area)
	if err != nil {
		return nil, err
	}
	return &bench{sandbox: box, area: area, dir: dir, tools: toolbox.New(toolbox.Options{
		Dir: dir, Shell: box.Shell, CommandTimeout: r.Settings.CommandTimeout, Files: files,
		Mask: func(text string) string { return box.Mask(r.guard.Mask(text)) }, Hides: box.Hides, Explain: box.Explain, Web: r.guard.Confiner.Web, SpillDir: spillDirOf(area),
	})}, nil
}

// spillDirOf is where a bench keeps the output that was cut: the first folder that its area may read.
func spillDirOf(area sandbox.Area) string { return area.Readable[0] }

// resetAuthor ends whatever the author's commands left running, and gives it a new sandbox in the workspace.
func (r *Run) resetAuthor() (err error) {
	r.author.close()
	area := sandbox.Area{Root: r.workspace.Root, Readable: []string{filepath.Join(r.Store.RunDir(r.journal.run), "output")}, Secret: r.secretFiles}
	if tree := r.worktree; tree != nil {
		if area.Env, err = worktree.Env(*tree, path.Clean(r.workspace.Prefix())); err != nil {
			return err
		}
		area.Origin = worktree.OriginOf(tree.Path)
		area.Readable = append(area.Readable, worktree.Readable(*tree)...)
	}
	if r.author, err = r.openBench(area, r.workspace.Dir, r.workspace.Files); err != nil {
		return err
	}
	for path, digest := range r.read {
		r.author.tools.Remember(path, digest)
	}
	return nil
}

// benchFor returns the author's bench, or that of the review which the given event opened.
func (r *Run) benchFor(ctx context.Context, briefing int64) (b *bench, err error) {
	if briefing == 0 {
		return r.author, nil
	}
	if r.reviewer == nil || r.reviewer.briefing != briefing {
		r.dismissReviewer()
		r.reviewer, err = r.openReviewer(ctx, r.state.Tree(), briefing)
	}
	return r.reviewer, err
}

// openReviewer gives a review a copy of the tree of its own.
func (r *Run) openReviewer(ctx context.Context, tree string, briefing int64) (*bench, error) {
	lease, area, err := r.prover.Review(ctx, r.journal.tally.Receipt().BaseTree, tree)
	if err != nil {
		return nil, err
	}
	area.Readable = append([]string{filepath.Join(r.Store.RunDir(r.journal.run), "review-output")}, area.Readable...)
	prefix := r.workspace.Prefix()
	b, err := r.openBench(area, filepath.Join(area.Root, prefix), func(ctx context.Context) (paths []string, err error) {
		files, err := r.workspace.TreeFiles(ctx, tree)
		for _, f := range files {
			if name, below := strings.CutPrefix(f.Path, prefix); below {
				paths = append(paths, name)
			}
		}
		return paths, err
	})
	if err != nil {
		lease.Release()
		return nil, err
	}
	b.copy = lease
	b.briefing = briefing
	return b, nil
}

// restAfter is long beside the 15 ms that it takes to get a sandbox back.
const restAfter = 3 * time.Second

// wait is outside for a wait on a model, a person or money, in which the sandboxes' processes are of no use.
func (r *Run) wait(work func()) error {
	benches := []*bench{r.author, r.reviewer}
	defer time.AfterFunc(restAfter, func() {
		for _, b := range benches {
			if b != nil {
				b.sandbox.Rest()
			}
		}
	}).Stop()
	return r.outside(work)
}

func (r *Run) dismissReviewer() {
	r.reviewer.close()
	r.reviewer = nil
}
