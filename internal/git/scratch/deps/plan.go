package deps

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/files/stamp"
)

// maxRewritten is the size above which a file is taken for a program, and not searched for paths.
const maxRewritten = 1 << 20

// Plan lists the entries that recreate files and folders of m.From[0] under m.To, each folder before what it holds.
// Inside a folder it passes over the base names that skip reports. The caller leaves out the entries whose place is taken.
func (m Move) Plan(paths []string, skip func(base string) bool) ([]Entry, error) {
	p := &planner{Move: m, skip: skip}
	for _, name := range paths {
		info, err := os.Lstat(p.source(name))
		if p.check(err) {
			p.entries = append(p.entries, Parents(name)...)
			p.copy(name, info)
		}
	}
	return p.result()
}

// Changes returns those of Plan's entries for a folder that differ from their originals. It reads far less than Plan.
func (m Move) Changes(dir string, skip func(base string) bool) ([]Entry, error) {
	p := &planner{Move: m, skip: skip}
	p.change(dir)
	return p.result()
}

func (p *planner) result() ([]Entry, error) {
	if p.err != nil {
		return nil, fmt.Errorf("read the project's ignored files: %w", p.err)
	}
	return p.entries, nil
}

// Parents returns the folders that lead to a path, outermost first.
func Parents(name string) (entries []Entry) {
	for i, c := range name {
		if c == '/' {
			entries = append(entries, Entry{Path: name[:i], Kind: Dir})
		}
	}
	return entries
}

// planner gathers entries, and the first error. Its methods take paths from the top of the project.
type planner struct {
	Move
	skip    func(base string) bool
	entries []Entry
	err     error
}

func (p *planner) source(name string) string { return onDisk(p.From[0], name) }

func (p *planner) add(e Entry) { p.entries = append(p.entries, e) }

// check reports whether err is nil. It keeps the first failure, unless that only means that something is gone or closed
// to this user.
func (p *planner) check(err error) bool {
	if err != nil && p.err == nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		p.err = err
	}
	return err == nil
}

func (p *planner) copy(name string, info fs.FileInfo) {
	switch {
	case isLink(info.Mode()):
		if link, _, ok := p.relink(name); ok {
			p.add(link)
		}
	case info.IsDir():
		p.add(Entry{Path: name, Kind: Dir})
		found, err := ListFolder(p.source(name))
		p.check(err)
		for _, inner := range found {
			if !p.skip(inner.Name()) {
				p.copy(name+"/"+inner.Name(), inner)
			}
		}
	case info.Mode().IsRegular():
		p.add(p.file(name, info))
	}
}

// change adds the links and the files below a folder that a copy would not have as they are.
func (p *planner) change(dir string) {
	found, err := os.ReadDir(p.source(dir))
	p.check(err)
	for _, inner := range found {
		switch name := dir + "/" + inner.Name(); {
		case inner.IsDir() && !p.skip(inner.Name()):
			p.change(name)
		case isLink(inner.Type()):
			if link, changed, _ := p.relink(name); changed {
				p.add(link)
			}
		case inner.Type().IsRegular() && ecosystem.RecordsPaths(name):
			p.rewriteFile(name, inner)
		}
	}
}

func (p *planner) rewriteFile(name string, found fs.DirEntry) {
	if info, err := found.Info(); p.check(err) {
		if e := p.file(name, info); e.Kind == Text {
			p.add(e)
		}
	}
}

// file returns the entry for a regular file, with the project's path rewritten where an installer may have spelled it
// out.
func (p *planner) file(name string, info fs.FileInfo) Entry {
	if ecosystem.RecordsPaths(name) && info.Size() <= maxRewritten {
		text := p.read(name)
		if moved := p.rewriteScript(text); moved != text && !strings.Contains(text, "\x00") {
			return Entry{Path: name, Kind: Text, Value: moved, Mode: info.Mode().Perm()}
		}
	}
	return Entry{Path: name, Kind: Copy, Value: p.source(name), Mode: info.Mode().Perm(), Source: stamp.Of(info)}
}

// relink returns a link that keeps its meaning: it leads into the new folder if it led into the project, and otherwise to
// the same place.
func (p *planner) relink(name string) (link Entry, changed, ok bool) {
	original, err := os.Readlink(p.source(name))
	if !p.check(err) {
		return link, false, false
	}
	target := original
	if !filepath.IsAbs(target) {
		target = filepath.Join(p.source(path.Dir(name)), target)
	}
	if inner, ours := p.inside(filepath.Clean(target)); ours {
		target, _ = filepath.Rel(filepath.FromSlash(path.Dir(name)), filepath.FromSlash(inner))
	}
	return Entry{Path: name, Kind: Link, Value: target}, target != original, true
}

// read returns the start of a regular file, or "".
func (p *planner) read(name string) string {
	file, err := os.OpenFile(p.source(name), stamp.OpenFlags, 0)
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

// isLink reports whether a file is a symlink or one of Windows' junctions, which Go reports as irregular files.
func isLink(mode fs.FileMode) bool { return mode&(fs.ModeSymlink|fs.ModeIrregular) != 0 }
