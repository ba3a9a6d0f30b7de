package workspace

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/tenon/tenon/internal/files/stamp"
)

// Limits on what SaveIgnored saves.
const (
	// MaxSavedFileSize is for one file.
	MaxSavedFileSize = 8 << 20
	// MaxSavedFolderSize and MaxSavedFolderNames are for a topmost ignored folder, which is saved whole or not at all.
	MaxSavedFolderSize  = 16 << 20
	MaxSavedFolderNames = 500
	// MaxSavedSize and MaxSavedFiles are for all of it.
	MaxSavedSize  = 64 << 20
	MaxSavedFiles = 5000
)

// saver is what SaveIgnored remembers between calls.
type saver struct {
	mu sync.Mutex
	// stamps spares reading a file again. It is kept in the store for the next process.
	stamps map[string]record
	// followed are the files that were saved before. They go on being saved when their folder outgrows its limits.
	followed map[string]bool
	// tree was stored last, with the files of stamps and these empty folders. It is the zero id until then.
	tree  objectID
	empty []string
	sparing
}

// holds reports whether the tree that was stored last has just what is chosen.
func (s *saver) holds(chosen saveUnit) bool {
	if s.tree == (objectID{}) || len(chosen.files) != len(s.stamps) || !slices.Equal(chosen.empty, s.empty) {
		return false
	}
	return !slices.ContainsFunc(chosen.files, func(f foundFile) bool { return s.stamps[f.path].stamp != stamp.Of(f.info) })
}

// saveUnit is what is saved whole or not at all: a file, or a topmost ignored folder.
type saveUnit struct {
	path  string
	files []foundFile
	empty []string
	size  int64
	// leftOut lists what is in it but is not saved: files that are too large or unreadable, and git's or tenon's own folders.
	leftOut      []string
	rank         saveRank
	isToolsCache bool
}

// saveRank orders what is saved when not everything fits. The lowest comes first.
type saveRank int

const (
	rankSecret saveRank = iota
	rankSavedBefore
	rankFile
	rankFolder
)

type foundFile struct {
	path string
	info fs.FileInfo
	// inToolsCache is set if its permissions do not matter.
	inToolsCache bool
}

// SaveIgnored stores what snapshots leave out, as a tree of its own: ignored files within the limits, and the names of
// empty folders. It returns the sorted files and folders ("dir/") that it did not save. Snapshots are not affected.
// A call reads only the files whose stamps have changed, and gives up on a large folder after MaxSavedFolderNames names.
func (w *Workspace) SaveIgnored(ctx context.Context) (tree string, unsaved []string, err error) {
	m, _, err := w.saveLeftOut(ctx, false)
	return m.Ignored, m.Unsaved, err
}

// saveLeftOut is SaveIgnored, and also returns the permissions of what it saved.
func (w *Workspace) saveLeftOut(ctx context.Context, sparingly bool) (Moment, modes, error) {
	w.saver.mu.Lock()
	defer w.saver.mu.Unlock()
	began := time.Now()
	u, err := w.scanner.uncovered(ctx)
	if err != nil {
		return Moment{}, nil, fmt.Errorf("save the ignored files: %w", err)
	}
	if !sparingly {
		w.saver.listed = nil
	}
	chosen, tooLarge := w.chooseToSave(u.ignored, w.unitOnceAt)
	chosen.empty = append(chosen.empty, u.empty...)
	slices.Sort(chosen.empty)
	w.saver.passedOver = map[string]stamp.Stamp{}
	if sparingly {
		w.saver.passOver(chosen.files, w.saver.stamps)
	}
	id, unreadable, err := w.saveChosen(ctx, chosen, began)
	if err != nil {
		return Moment{}, nil, fmt.Errorf("save the ignored files: %w", err)
	}
	unsaved := slices.Concat(tooLarge, unreadable)
	slices.Sort(unsaved)
	return Moment{Ignored: w.recorder.store.hex(id), Unsaved: slices.Compact(unsaved)}, w.recorder.ignoredModes(chosen.files), nil
}

// saveChosen stores the tree of the files that were listed at the time began, and returns those that it could not read.
func (w *Workspace) saveChosen(ctx context.Context, chosen saveUnit, began time.Time) (tree objectID, unsaved []string, err error) {
	if w.saver.holds(chosen) {
		return w.saver.tree, nil, nil
	}
	s := w.recorder.store
	nodes := map[string]node{}
	for _, dir := range chosen.empty {
		nodes[dir] = s.emptyFolder()
	}
	stamps := map[string]record{}
	err = s.write(func(b *batch) error {
		records, err := w.storeIgnored(ctx, b, chosen.files, began)
		if err != nil {
			return err
		}
		for i, f := range chosen.files {
			if r := records[i]; r.mode == 0 {
				unsaved = append(unsaved, f.path)
			} else {
				nodes[f.path] = node{r.mode, r.id}
				stamps[f.path] = r
			}
		}
		tree, err = b.graft(ctx, objectID{}, nodes)
		return err
	})
	if err == nil {
		w.rememberSaved(stamps)
		w.saver.tree = tree
		w.saver.empty = chosen.empty
	}
	return tree, unsaved, err
}

// chooseToSave picks, by rank and then by size, the ignored paths that fit the limits. It returns their files as one
// unit, and the paths that it left out.
func (w *Workspace) chooseToSave(ignored []string, unitAt func(path string) (saveUnit, bool)) (all saveUnit, unsaved []string) {
	var units []saveUnit
	for _, path := range ignored {
		if p, fits := unitAt(path); fits {
			units = append(units, p)
		} else {
			unsaved = append(unsaved, path)
		}
	}
	units = append(units, w.followedIn(unsaved)...)
	slices.SortFunc(units, func(a, b saveUnit) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.size, b.size), cmp.Compare(a.path, b.path))
	})
	for _, p := range units {
		if all.size+p.size > MaxSavedSize || len(all.files)+len(p.files) > MaxSavedFiles {
			unsaved = append(unsaved, p.path)
			continue
		}
		all.files = append(all.files, p.files...)
		all.empty = append(all.empty, p.empty...)
		all.size += p.size
		unsaved = append(unsaved, p.leftOut...)
	}
	return all, unsaved
}

// followedIn returns the files that were saved before and are now in folders that are too large.
func (w *Workspace) followedIn(unsaved []string) (units []saveUnit) {
	for path := range w.saver.followed {
		dir := enclosing(unsaved, path)
		inUnsavedFolder := dir != "" && dir != path
		if !inUnsavedFolder || obstacleAbove(w.Root, path) != "" {
			continue
		}
		if p, fits := w.unitAt(path); fits {
			units = append(units, p)
		}
	}
	return units
}

// unitAt lists the files of an ignored path. It reports false for a folder that is over the limits.
func (w *Workspace) unitAt(path string) (p saveUnit, fits bool) {
	p = saveUnit{path: path, rank: rankFile, isToolsCache: isToolsCache(path)}
	switch {
	case isFolderPath(path):
		p.rank = rankFolder
		fits = w.addFolder(&p, path, new(MaxSavedFolderNames))
		return p, fits
	case LooksSecret(path):
		p.rank = rankSecret
	case w.saver.followed[path]:
		p.rank = rankSavedBefore
	}
	p.addFile(w.Root, path)
	return p, true
}

func (p *saveUnit) addFile(root, path string) {
	switch info, err := os.Lstat(onDisk(root, path)); {
	case errors.Is(err, fs.ErrNotExist), err == nil && !isRecordable(info.Mode()):
		// There is nothing to save.
	case err != nil || info.Size() > MaxSavedFileSize:
		p.leftOut = append(p.leftOut, path)
	default:
		p.files = append(p.files, foundFile{path: path, info: info, inToolsCache: p.isToolsCache})
		p.size = p.size + info.Size()
	}
}

// addFolder adds a folder's files to p, and reports whether p is still within the limits. It counts the names that it
// reads against namesLeft.
func (w *Workspace) addFolder(p *saveUnit, dir string, namesLeft *int) bool {
	found, complete := readAtMost(onDisk(w.Root, dir), *namesLeft)
	*namesLeft -= len(found)
	if !complete {
		return false
	}
	if len(found) == 0 {
		p.empty = append(p.empty, dir)
	}
	for _, d := range found {
		switch name := d.Name(); {
		case w.scanner.isOffLimits(dir, name+"/"):
			p.leftOut = append(p.leftOut, dir+name+"/")
		case !d.IsDir():
			p.addFile(w.Root, dir+name)
		default:
			if fits := w.addFolder(p, dir+name+"/", namesLeft); !fits {
				return false
			}
		}
	}
	return p.size <= MaxSavedFolderSize
}

func readAtMost(dir string, limit int) (found []fs.DirEntry, complete bool) {
	f, err := os.OpenFile(dir, stamp.OpenFlags, 0)
	if err != nil {
		return nil, false
	}
	defer f.Close()
	found, err = f.ReadDir(limit + 1)
	return found, len(found) <= limit && (err == nil || errors.Is(err, io.EOF))
}

// storeIgnored stores the files whose stamps have changed, and returns a record for each file. One that could not be
// read gets the zero record.
func (w *Workspace) storeIgnored(ctx context.Context, b *batch, files []foundFile, listedAt time.Time) ([]record, error) {
	if w.saver.stamps == nil {
		w.saver.stamps = w.loadSavedStamps()
	}
	records := make([]record, len(files))
	err := inParallel(ctx, len(files), func(i int) (err error) {
		f := files[i]
		now := record{mode: gitMode(f.info.Mode())}
		now.stamp = stamp.Of(f.info)
		known := w.saver.stamps[f.path]
		unchanged := known.stamp == now.stamp && known.mode == now.mode
		_, passedOver := w.saver.passedOver[f.path]
		if (unchanged || passedOver) && b.store.has(known.id) {
			records[i] = known
			return nil
		}
		if !now.stamp.SettledAt(listedAt) {
			now.stamp = stamp.Stamp{}
		}
		now.id, err = readBlob(onDisk(w.Root, f.path), f.info, noStandIns{b})
		if errors.Is(err, errVanished) {
			return nil
		}
		records[i] = now
		return err
	})
	return records, err
}

// noStandIns is the blobSink that treats a file whose content cannot be had as one that has vanished.
type noStandIns struct{ *batch }

func (n noStandIns) blob(data []byte) (objectID, error) {
	if IsStandIn(data) {
		return objectID{}, errVanished
	}
	return n.batch.blob(data)
}

func (s *saver) follow(path string) {
	if s.followed == nil {
		s.followed = map[string]bool{}
	}
	s.followed[path] = true
}

func (w *Workspace) savedStampsPath() string { return w.recorder.stampsPath() + "-ignored" }

func (w *Workspace) rememberSaved(stamps map[string]record) {
	s := w.recorder.store
	var data []byte
	for path, r := range stamps {
		w.saver.follow(path)
		data = r.appendTo(appendName(data, path), s.format.Size())
	}
	if !maps.Equal(stamps, w.saver.stamps) {
		data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
		_ = s.writeFile(w.savedStampsPath(), writeParts(data)) // losing it costs only time
	}
	w.saver.stamps = stamps
}

func (w *Workspace) loadSavedStamps() map[string]record {
	stamps := map[string]record{}
	for c := (cursor{rest: readChecked(w.savedStampsPath())}); len(c.rest) > 0; {
		path := string(c.untilNul())
		stamps[path] = c.record(w.recorder.store.format.Size())
	}
	return stamps
}

// enclosing returns the topmost of the sorted paths that is path or a folder above it, or "".
func enclosing(sorted []string, path string) string {
	for i := range len(path) {
		if path[i] == '/' || i == len(path)-1 {
			if _, found := slices.BinarySearch(sorted, path[:i+1]); found {
				return path[:i+1]
			}
		}
	}
	return ""
}

// obstacleAbove returns the file or symlink that stands where path needs a folder, or "".
func obstacleAbove(root, path string) string {
	for i := range len(path) {
		if path[i] != '/' {
			continue
		}
		info, err := os.Lstat(onDisk(root, path[:i]))
		if err != nil {
			return ""
		}
		if !info.IsDir() {
			return path[:i]
		}
	}
	return ""
}
