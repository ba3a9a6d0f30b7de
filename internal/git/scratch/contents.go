package scratch

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/git"
	"github.com/tenon/tenon/internal/git/scratch/deps"
	"github.com/tenon/tenon/internal/git/workspace"
)

// recentTrees is how many trees a Pool remembers the contents of. It covers those of one proof.
const recentTrees = 4

// contents is what follows from a tree alone. It never changes once made.
type contents struct {
	tree  string
	files []workspace.File
	// top is the project's place among a slot's files, and around is the folders and links that lead to and from it.
	top    string
	around []deps.Entry
	notes  []string
	// builds says, of folders that tools make, whether they may survive from one lease to the next.
	builds map[string]bool
	// paths holds those of the files.
	paths map[string]bool
}

func (p *Pool) contentsOf(ctx context.Context, tree string) (*contents, error) {
	p.mu.Lock()
	recent := p.recent
	p.mu.Unlock()
	if i := slices.IndexFunc(recent, func(c *contents) bool { return c.tree == tree }); i >= 0 {
		return recent[i], nil
	}
	files, err := p.ws.TreeFiles(ctx, tree)
	if err != nil {
		return nil, err
	}
	c := &contents{tree: tree, files: files}
	c.index()
	outside, err := p.surroundings(ctx, c)
	if err != nil {
		return nil, err
	}
	c.top, c.around = outside.Layout(p.origin)
	c.around = append(c.around, deps.Move{From: []string{p.origin}}.VersionFiles(ecosystem.VersionFiles())...)
	c.notes = slices.Compact(outside.Notes)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.recent = append([]*contents{c}, p.recent[:min(len(p.recent), recentTrees-1)]...)
	return c, nil
}

// index fills in paths and builds from the files.
func (c *contents) index() {
	c.builds = map[string]bool{}
	c.paths = make(map[string]bool, len(c.files))
	for _, f := range c.files {
		c.paths[f.Path] = true
		dir, base := path.Split(f.Path)
		for _, footprint := range ecosystem.Footprints() {
			for _, folder := range footprint.KeptBuilds[base] {
				folder, isExcluded := strings.CutPrefix(folder, "!")
				if kept, known := c.builds[dir+folder]; kept || !known {
					c.builds[dir+folder] = !isExcluded
				}
			}
		}
	}
}

func (c *contents) has(name string) bool { return c.paths[name] }

// surroundings finds the paths outside the project that a tree's manifests and links name.
func (p *Pool) surroundings(ctx context.Context, c *contents) (s deps.Surroundings, err error) {
	var view fs.FS
	for _, f := range c.files {
		if f.Mode != git.LinkMode && !ecosystem.MayNamePaths(f.Path) {
			continue
		}
		if view == nil {
			if view, err = p.ws.TreeFS(ctx, c.tree); err != nil {
				return s, err
			}
		}
		if f.Mode == git.LinkMode {
			if target, err := fs.ReadLink(view, f.Path); err == nil {
				s.ReadLink(p.origin, f.Path, target)
			}
		} else if text, err := fs.ReadFile(view, f.Path); err == nil {
			s.ReadManifest(p.origin, f.Path, string(text))
		}
	}
	return s, ctx.Err()
}
