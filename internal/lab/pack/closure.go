package pack

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/files/textfile"
)

// The limits on one role's closure.
const (
	maxFiles = 10_000
	maxBytes = 64 << 20
)

// file is a member of a closure.
type file struct {
	// source is where it is read, and place is where a blueprint looks for it. They differ for one that is found in
	// the catalog instead. root is the folder that its references must stay in. All three are absolute.
	source, place, root string
	// path is its name in the shard.
	path    string
	content []byte
	// namedBy is the first reference to it.
	namedBy *tomldoc.Value
	// blueprint is set once it has been read as one. It then extends a parent, a built-in one, or neither.
	blueprint bool
	parent    *file
	extends   bool
}

// shard is one role's closure.
type shard struct {
	role string
	// entry is nil for a role that names a built-in blueprint. profile is that name, or else the entry's path.
	entry   *file
	profile string
	// files are sorted by path.
	files []*file
	// builtins are the built-in blueprints that the role or its files name.
	builtins []string
}

type collector struct {
	ctx    context.Context
	report *tomldoc.Report
	app    *application
	shard  *shard
	// top is the folder that the shard stands for: the application's, unless a reference climbs to a catalog outside it.
	top     string
	byPlace map[string]*file
	bytes   int
	full    bool
	// trail is the blueprints that led to the current one.
	trail []*file
}

func collect(ctx context.Context, report *tomldoc.Report, app *application, role string) *shard {
	s := &shard{role: role}
	c := &collector{ctx: ctx, report: report, app: app, shard: s, top: app.dir, byPlace: map[string]*file{}}
	start := filepath.Join(app.dir, filepath.Base(app.file))
	s.entry = c.followBlueprint(&file{source: start, place: start, root: app.dir}, app.roles[role])
	c.name()
	if s.entry != nil {
		s.profile = s.entry.path
	} else if len(s.builtins) > 0 {
		s.profile = s.builtins[0]
	}
	return s
}

// followBlueprint adds the blueprint that v names, and all that it reaches. It returns nil for a built-in one.
func (c *collector) followBlueprint(from *file, v *tomldoc.Value) *file {
	if v.Is(tomldoc.String) && tomldoc.IsBare(tomldoc.Trim(v.Text)) {
		c.noteBuiltin(v)
		return nil
	}
	f := c.follow(from, v)
	if i := slices.Index(c.trail, f); i >= 0 {
		var names []string
		for _, member := range c.trail[i:] {
			names = append(names, c.app.shown(member.source))
		}
		refuse(c.report, v, fmt.Errorf("closes a cycle: %s -> %s; remove one of these references", strings.Join(names, " -> "), names[0]))
		return nil
	}
	if f != nil && !f.blueprint {
		f.blueprint = true
		c.trail = append(c.trail, f)
		c.followAllIn(f)
		c.trail = c.trail[:len(c.trail)-1]
	}
	return f
}

func (c *collector) noteBuiltin(v *tomldoc.Value) {
	if name, ok := tomldoc.Match(v.Text, blueprint.Builtins()); ok {
		c.shard.builtins = append(c.shard.builtins, name)
		return
	}
	refuse(c.report, v, fmt.Errorf("is no built-in blueprint, and a file's name needs a dot or a slash; %s", tomldoc.Advice(v.Text, blueprint.Builtins())))
}

// followAllIn follows every key that names a file, also one that an extending blueprint replaces.
func (c *collector) followAllIn(f *file) {
	var root *tomldoc.Value
	shown := c.app.shown(f.source)
	if text, err := textfile.Decode(f.content); err != nil {
		c.report.Error(tomldoc.Place{File: shown}, "unreadable", err.Error(), "")
	} else {
		root = c.report.Parse(shown, text)
	}
	if root == nil {
		refuse(c.report, f.namedBy, errors.New("cannot be parsed as a blueprint"))
		return
	}
	extends := root.Get("agent").Get("extends")
	f.parent = c.followBlueprint(f, extends)
	f.extends = extends != nil
	if stages := root.Get("stages"); stages.Is(tomldoc.Table) {
		for _, stage := range stages.Items {
			c.follow(f, stage.Get("system_prompt_file"))
			c.followBlueprint(f, stage.Get("worker_agent"))
		}
	}
}

// follow adds the file that v names. What is no string is left for the blueprint's own checks.
func (c *collector) follow(from *file, v *tomldoc.Value) *file {
	if !v.Is(tomldoc.String) || c.full || c.ctx.Err() != nil {
		return nil
	}
	f, err := c.resolve(from, v.Text)
	if err == nil {
		f.namedBy = v
		f, err = c.add(f)
	}
	if err != nil {
		refuse(c.report, v, err)
		return nil
	}
	return f
}

// resolve finds the file that a reference names: beside the file that has the reference, or else in the catalog.
func (c *collector) resolve(from *file, written string) (*file, error) {
	if err := checkSpelling(written); err != nil {
		return nil, err
	}
	if isAbsolute(tomldoc.Trim(written)) {
		return nil, errAbsolute
	}
	name := filepath.FromSlash(tomldoc.Trim(written))
	catalog := c.app.catalog
	f := &file{source: filepath.Join(filepath.Dir(from.source), name), place: filepath.Join(filepath.Dir(from.place), name), root: from.root}
	highest := highestFolder(filepath.Dir(from.source), name)
	// An application that lies within its catalog still owns its files.
	isApplications := paths.Within(c.app.dir, f.source) && !paths.Within(c.app.dir, catalog)
	if paths.Within(catalog, f.source) && !isApplications {
		f.root = catalog
	}
	// Only the way to a catalog outside may leave the root.
	if paths.Within(from.root, f.root) && !paths.Within(from.root, highest) {
		return nil, errEscapes
	}
	info, err := statWithoutLinks(highest, f.source)
	if errors.Is(err, errMissing) && catalog != "" && from.root != catalog && filepath.IsLocal(name) {
		f.source = filepath.Join(catalog, name)
		f.root = catalog
		info, err = statWithoutLinks(catalog, f.source)
	}
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errIrregular
	}
	highest = highestFolder(filepath.Dir(from.place), name)
	if paths.Within(highest, c.top) {
		c.top = highest
	}
	return f, nil
}

// add reads a file, or returns the one that is in its place already.
func (c *collector) add(f *file) (_ *file, err error) {
	if known := c.byPlace[f.place]; known != nil {
		if known.source != f.source {
			return nil, fmt.Errorf("gives one destination two sources, %s and %s; rename one", c.app.shown(known.source), c.app.shown(f.source))
		}
		return known, nil
	}
	if f.content, err = readAtMost(f.source, PartitionBytes); err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	if len(f.content) > PartitionBytes {
		return nil, errUnshardable
	}
	c.bytes += len(f.content)
	c.full = len(c.byPlace) == maxFiles || c.bytes > maxBytes
	if c.full {
		return nil, fmt.Errorf("takes the %s past the limit of 10,000 files or %d MiB; give it fewer", c.shard.role, maxBytes>>20)
	}
	c.byPlace[f.place] = f
	return f, nil
}

// name gives each file its path in the shard, and refuses those that no ConfigMap could hold.
func (c *collector) name() {
	for _, f := range c.byPlace {
		rel, _ := filepath.Rel(c.top, f.place) // top is above every place
		f.path = filepath.ToSlash(rel)
	}
	c.shard.files = slices.SortedFunc(maps.Values(c.byPlace), func(a, b *file) int { return strings.Compare(a.path, b.path) })
	pathOf := map[string]string{}
	for _, f := range c.shard.files {
		key, err := ConfigMapKey(f.path)
		switch {
		case err != nil:
			refuse(c.report, f.namedBy, fmt.Errorf("cannot be packaged: %w", err))
		case pathOf[key] != "":
			refuse(c.report, f.namedBy, fmt.Errorf("gives %s and %s the same ConfigMap key, %s; rename one", pathOf[key], f.path, key))
		case f.cost() > PartitionBytes:
			refuse(c.report, f.namedBy, errUnshardable)
		}
		pathOf[key] = f.path
	}
}
