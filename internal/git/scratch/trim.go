package scratch

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/files/stamp"
	"github.com/tenon/tenon/internal/git/scratch/deps"
)

// Limits on what idle copies with build output keep. A file that is written again costs little, but makes a build tool
// compile it again, so code has the larger limit. Other idle copies keep only their installed dependencies.
const (
	// idleDataSize is for the files that are not code, in one copy.
	idleDataSize = 4 << 20
	// idleCodeSize is for the code in all the copies of a checkout. The one that was used last keeps its code in any case.
	idleCodeSize = 256 << 20
)

// idleFile is a file that a lease wrote, by its path among the slot's files.
type idleFile struct {
	name string
	size int64
}

// leased is what trim needs to know of the last lease of a slot.
type leased struct {
	purpose, top string
	// packages are the folders of installed dependencies, from the top. Where they are not mounted, they are slow to clone.
	packages []string
	// builds is that of the contents.
	builds map[string]bool
	at     time.Time
}

func (p *Pool) noteLease(l *lease) {
	packages := slices.Clone(l.order.Stock.Packages)
	for _, layer := range l.order.Layers {
		packages = append(packages, layer.Paths...)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.leased[l.slot.dir] = leased{l.order.Purpose, l.contents.top, packages, l.contents.builds, time.Now()}
}

// takeLeased returns the slots that were leased since the last call.
func (p *Pool) takeLeased() map[string]leased {
	p.mu.Lock()
	defer p.mu.Unlock()
	slots := p.leased
	p.leased = map[string]leased{}
	return slots
}

// trim makes the slots of one checkout small, but for those that are in use again.
func trim(slots map[string]leased) {
	newestFirst := slices.SortedFunc(maps.Keys(slots), func(a, b string) int { return slots[b].at.Compare(slots[a].at) })
	var codeSize int64
	for i, dir := range newestFirst {
		trimSlot(dir, slots[dir], func(size int64) bool {
			codeSize += size
			return i == 0 || codeSize <= idleCodeSize
		})
	}
}

// trimSlot trims a slot if it is free. keepsCode is given the size of its code.
func trimSlot(dir string, last leased, keepsCode func(size int64) bool) {
	choosing := flock.New(choosingPath(filepath.Join(filepath.Dir(dir), last.purpose)))
	if choosing.Lock() != nil {
		return
	}
	defer choosing.Close()
	s, _ := trySlot(dir)
	if s == nil {
		return
	}
	defer s.release()
	// A command may have put a link in a folder's place, and a Root follows none that leads out.
	root, err := os.OpenRoot(s.inFiles(""))
	if err != nil {
		return
	}
	defer root.Close()
	if !last.hasBuildOutput(root) {
		s.keepOnlyPackages(last)
		return
	}
	_ = root.RemoveAll(path.Join(last.top, ".git")) // each lease makes its own
	code, data := s.ledger.sortFiles(root, last)
	spare := largestBeyond(data, idleDataSize)
	if !keepsCode(sizeOfAll(code)) {
		spare = append(spare, code...)
	}
	for _, f := range spare {
		_ = root.Remove(f.name)
	}
}

func (l leased) hasBuildOutput(root *os.Root) bool {
	for name, survives := range l.builds {
		if _, err := root.Lstat(path.Join(l.top, name)); err == nil && survives {
			return true
		}
	}
	return false
}

// isPackage reports whether a path among a slot's files is a folder of installed dependencies, or lies in one.
func (l leased) isPackage(name string) bool {
	return slices.ContainsFunc(l.packages, func(dir string) bool { return paths.Within(path.Join(l.top, dir), name) })
}

// isWalked reports whether a folder among a slot's files is emptied entry by entry. Those are the project's top, whose
// entries are shared among workers, and the folders that lead to it or to installed dependencies.
func (l leased) isWalked(name string) bool {
	return paths.Within(name, l.top) || slices.ContainsFunc(l.packages, func(dir string) bool { return paths.Within(name, path.Join(l.top, dir)) })
}

func (s *slot) keepOnlyPackages(last leased) {
	s.removeBesidePackages("", last)
	maps.DeleteFunc(s.ledger.lines, func(name string, _ line) bool { return !last.isPackage(name) })
	_ = ledger{lines: s.ledger.lines}.write(filepath.Join(s.dir, ledgerFile)) // a lease checks each line
}

// removeBesidePackages follows no link.
func (s *slot) removeBesidePackages(dir string, last leased) {
	var removals errgroup.Group
	removals.SetLimit(writers)
	found, _ := os.ReadDir(s.inFiles(dir))
	for _, d := range found {
		switch name := path.Join(dir, d.Name()); {
		case last.isPackage(name):
		case d.IsDir() && last.isWalked(name):
			s.removeBesidePackages(name, last)
		default:
			removals.Go(func() error { return deps.RemoveAll(s.inFiles(name)) })
		}
	}
	_ = removals.Wait()
}

// sortFiles parts the project's files into code and the rest, and leaves out installed dependencies.
func (l ledger) sortFiles(root *os.Root, last leased) (code, data []idleFile) {
	for name, line := range l.lines {
		if !strings.HasPrefix(name, last.top+"/") || last.isPackage(name) {
			continue
		}
		f := idleFile{name, line.stamp.Size}
		if f.mayBeCode(root) {
			code = append(code, f)
		} else {
			data = append(data, f)
		}
	}
	return code, data
}

// mayBeCode reports whether a file is text, and of a size that code has. As in git, text is what has no NUL near its start.
func (f idleFile) mayBeCode(root *os.Root) bool {
	const notWorthReading, largestCode = 16 << 10, 1 << 20
	if f.size <= notWorthReading || f.size > largestCode {
		return f.size <= notWorthReading
	}
	file, err := root.OpenFile(f.name, stamp.OpenFlags, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [8000]byte
	n, _ := file.Read(start[:]) // what cannot be read stays until the next lease
	return !slices.Contains(start[:n], 0)
}

// largestBeyond returns the largest files, without which the others fit into the limit.
func largestBeyond(files []idleFile, limit int64) []idleFile {
	slices.SortFunc(files, func(a, b idleFile) int { return cmp.Or(cmp.Compare(a.size, b.size), cmp.Compare(a.name, b.name)) })
	for i, f := range files {
		limit -= f.size
		if limit < 0 {
			return files[i:]
		}
	}
	return nil
}

func sizeOfAll(files []idleFile) (size int64) {
	for _, f := range files {
		size += f.size
	}
	return size
}
