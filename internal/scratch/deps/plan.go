package deps

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// maxRewritten is the size above which a file is taken for a program, and not searched for paths.
const maxRewritten = 1 << 20

// Plan lists the entries that recreate the folders under m.To, each folder before what it holds. The caller leaves out
// those whose place is taken or whose folder is missing: a package that a tree lacks needs no dependencies.
func (m Move) Plan(folders []Folder) ([]Entry, error) {
	m.Own = m.Own || runtime.GOOS == "windows" // where few users may make links
	p := &planner{Move: m}
	for _, f := range folders {
		p.folder(f)
	}
	if p.err != nil {
		return nil, fmt.Errorf("read the project's ignored dependencies: %w", p.err)
	}
	return p.entries, nil
}

// planner gathers entries, and the first error. Its methods take paths from the top of the project.
type planner struct {
	Move
	secrets []string
	entries []Entry
	err     error
}

func (p *planner) folder(f Folder) {
	info, err := os.Lstat(p.source(f.Path))
	if !p.ok(err) {
		return
	}
	for i, c := range f.Path {
		if c == '/' && f.makeParents {
			p.add(Entry{Path: f.Path[:i], Kind: Dir})
		}
	}
	p.secrets = f.secrets
	switch {
	case f.layout == nodeModules && info.IsDir():
		p.nodeModules(f)
	case f.layout == virtualEnv && info.IsDir():
		p.virtualEnv(f.Path)
	case f.layout != plain && isLink(info.Mode()):
		p.borrow(f.Path)
	default:
		p.copy(f.Path, fs.FileInfoToDirEntry(info))
	}
}

func (p *planner) source(name string) string { return onDisk(p.From[0], name) }

func (p *planner) add(e Entry) { p.entries = append(p.entries, e) }

// ok notes a failure, unless it only means that something is gone or closed to this user.
func (p *planner) ok(err error) bool {
	if err != nil && p.err == nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		p.err = err
	}
	return err == nil
}

// each adds the folder itself and leaves its entries to visit.
func (p *planner) each(dir string, visit func(name string, d fs.DirEntry)) {
	p.add(Entry{Path: dir, Kind: Dir})
	entries, err := os.ReadDir(p.source(dir))
	p.ok(err)
	for _, d := range entries {
		visit(dir+"/"+d.Name(), d)
	}
}

func (p *planner) borrow(name string) { p.add(Entry{Path: name, Kind: Link, Value: p.source(name)}) }

// share is for what works wherever it really lies.
func (p *planner) share(name string, d fs.DirEntry) {
	if p.Own || isLink(d.Type()) {
		p.copy(name, d)
	} else {
		p.borrow(name)
	}
}

func (p *planner) copy(name string, d fs.DirEntry) {
	switch {
	case isLink(d.Type()):
		p.relink(name)
	case d.IsDir() && d.Name() != "__pycache__":
		p.each(name, p.copy)
	case len(p.secrets) > 0 && slices.Contains(p.secrets, p.source(name)):
		p.borrow(name)
	case d.Type().IsRegular():
		if info, err := d.Info(); p.ok(err) {
			p.add(Entry{Path: name, Kind: Copy, Value: p.source(name), Mode: info.Mode().Perm(), Source: StampOf(info)})
		}
	}
}

// relink keeps a link's meaning: into the project if it led there, and otherwise to the same place.
func (p *planner) relink(name string) {
	target, ok := p.linkTarget(name)
	if !ok {
		return
	}
	if inner, ours := p.inside(target); ours {
		target, _ = filepath.Rel(filepath.FromSlash(path.Dir(name)), filepath.FromSlash(inner))
	}
	p.add(Entry{Path: name, Kind: Link, Value: target})
}

// linkTarget returns where a link points, as an absolute path.
func (p *planner) linkTarget(name string) (string, bool) {
	target, err := os.Readlink(p.source(name))
	if !filepath.IsAbs(target) {
		target = filepath.Join(p.source(path.Dir(name)), target)
	}
	return filepath.Clean(target), err == nil
}

// adapt is for a file that may spell out the project's path. It becomes a real file unless it is large.
func (p *planner) adapt(name string, d fs.DirEntry) {
	info, err := d.Info()
	if !p.ok(err) {
		return
	}
	if !info.Mode().IsRegular() || info.Size() > maxRewritten {
		p.share(name, d)
		return
	}
	text := p.read(name)
	if moved := p.rewriteScript(text); moved != text && !strings.Contains(text, "\x00") {
		p.add(Entry{Path: name, Kind: Text, Value: moved, Mode: info.Mode().Perm()})
	} else {
		p.copy(name, fs.FileInfoToDirEntry(info))
	}
}

// read returns the start of a regular file, or "".
func (p *planner) read(name string) string {
	file, err := os.OpenFile(p.source(name), openFlags, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := io.ReadAll(io.LimitReader(file, maxRewritten))
	return string(data)
}

// isLink counts Windows' junctions, which Go reports as irregular files.
func isLink(mode fs.FileMode) bool { return mode&(fs.ModeSymlink|fs.ModeIrregular) != 0 }
