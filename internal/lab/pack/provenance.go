package pack

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/git/worktree"
)

const unversioned = "unversioned-checkout"

// provenance says which revisions the package is made from. Files in out are ignored, so that an earlier package there does
// not make the checkout dirty.
func (p *Package) provenance(ctx context.Context, out string) (Provenance, error) {
	app := p.app
	sources := map[string][]string{app.dir: {filepath.Join(app.dir, filepath.Base(app.file))}}
	for _, s := range p.shards {
		for _, f := range s.files {
			sources[f.root] = append(sources[f.root], f.source)
		}
	}
	from := Provenance{SchemaVersion: schemaVersion, Application: app.name, Source: Source{Kind: "checkout", CompatibleRelease: app.compatibleRelease}}
	own, _, err := revisionOf(ctx, app.dir, sources[app.dir], out, "")
	from.ApplicationSource = own
	from.Source.Revision = own
	if err != nil || app.catalog == "" {
		return from, err
	}
	shared, tagged, err := revisionOf(ctx, app.catalog, sources[app.catalog], out, app.compatibleRelease)
	from.Source.Revision = shared
	if tagged && !shared.Dirty {
		from.Source.Kind = "release"
		from.Source.Release = app.compatibleRelease
	}
	return from, err
}

// revisionOf returns the state of the checkout that dir lies in, and reports whether that is exactly on the tag.
func revisionOf(ctx context.Context, dir string, sources []string, out, tag string) (r Revision, tagged bool, err error) {
	state, err := worktree.StateOf(ctx, dir, sources, func(name string) bool { return paths.Within(out, name) })
	if errors.Is(err, worktree.ErrNoRepository) || err == nil && state.Commit == "" {
		return Revision{Commit: unversioned}, false, ctx.Err()
	}
	return Revision{state.Commit, state.Dirty}, state.Tags[tag], err
}
