package scratch

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/scratch/deps"
	"github.com/tenon/tenon/internal/workspace"
)

const (
	linkMode = "120000"
	// recentTrees covers the trees of one proof.
	recentTrees = 4
)

// contents is what follows from a tree alone. It never changes once made.
type contents struct {
	tree  string
	files []workspace.File
	// top is the project's place among a slot's files, and around is the folders and links that lead to and from it.
	top    string
	around []deps.Entry
	notes  []string
	// caches names the folders that may survive from one lease to the next.
	caches             []string
	hasPython, hasRust bool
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
	c.survey()
	outside, err := p.surroundings(ctx, c)
	if err != nil {
		return nil, err
	}
	c.top, c.around = outside.Layout(p.origin)
	c.notes = slices.Compact(outside.Notes)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.recent = append([]*contents{c}, p.recent[:min(len(p.recent), recentTrees-1)]...)
	return c, nil
}

// survey keeps only the caches of tools that notice a deleted source. Maven would go on running a deleted test's class,
// and Python trusts bytecode whose source has the same size and second.
func (c *contents) survey() {
	var maven []string
	for _, f := range c.files {
		switch dir, base := path.Split(f.Path); base {
		case "Cargo.toml":
			c.hasRust, c.caches = true, append(c.caches, dir+"target")
		case "pom.xml":
			maven = append(maven, dir+"target")
		case "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts":
			c.caches = append(c.caches, dir+".gradle", dir+"build")
		case "Package.swift":
			c.caches = append(c.caches, dir+".build")
		case "build.zig":
			c.caches = append(c.caches, dir+".zig-cache")
		default:
			c.hasPython = c.hasPython || strings.HasSuffix(base, ".py")
		}
	}
	c.caches = slices.DeleteFunc(c.caches, func(dir string) bool { return slices.Contains(maven, dir) })
}

func (c *contents) has(name string) bool {
	return slices.ContainsFunc(c.files, func(f workspace.File) bool { return f.Path == name })
}

func (p *Pool) surroundings(ctx context.Context, c *contents) (s deps.Surroundings, err error) {
	var view fs.FS
	for _, f := range c.files {
		if f.Mode != linkMode && !deps.IsManifest(f.Path) {
			continue
		}
		if view == nil {
			if view, err = p.ws.TreeFS(ctx, c.tree); err != nil {
				return s, err
			}
		}
		if f.Mode == linkMode {
			if target, err := fs.ReadLink(view, f.Path); err == nil {
				s.ReadLink(p.origin, f.Path, target)
			}
		} else if text, err := fs.ReadFile(view, f.Path); err == nil {
			s.ReadManifest(p.origin, f.Path, string(text))
		}
	}
	return s, ctx.Err()
}
