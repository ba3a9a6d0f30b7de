package workspace

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/files/stamp"
)

// File modes as git records them.
const (
	modeFile       = 0o100644
	modeExecutable = 0o100755
	modeSymlink    = 0o120000
	modeFolder     = 0o40000
)

// record is what the last snapshot stored for a file or folder.
type record struct {
	mode uint32 // 0 if the tree leaves it out
	// permissions are a file's as last seen. The stamp cache does not keep them.
	permissions permissions
	id          objectID
	stamp       stamp.Stamp // zero unless an equal stamp proves equal content
}

// recorder carries out plans: it stores the files that changed and the trees above them.
type recorder struct {
	lock  chan struct{} // a channel, so that waiting for it can be cancelled
	root  string
	store *store
	warm  bool // a snapshot has succeeded, so the stamp cache has nothing more to give
}

func newRecorder(root string, s *store) *recorder {
	return &recorder{lock: make(chan struct{}, 1), root: root, store: s}
}

func (r *recorder) unlock() { <-r.lock }

// record carries out a plan, and returns the paths of the files it saw that have several hard links.
func (r *recorder) record(ctx context.Context, p plan) (linked []string, err error) {
	b, err := r.store.begin()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			b.abandon()
			p.forgetRecords()
		}
	}()
	if !r.warm {
		r.loadStamps(p)
	}
	linked, learned, err := r.recordFiles(ctx, p.files, b)
	if err != nil {
		return nil, err
	}
	for _, f := range p.folders {
		r.noteModes(f)
		if err := r.recordFolder(f, b); err != nil {
			return nil, err
		}
	}
	if err := b.commit(); err != nil {
		return nil, err
	}
	if !r.warm && learned*rewriteStampsOneIn > len(p.files) {
		r.saveStamps(p)
	}
	r.warm = true
	return linked, nil
}

// recordFiles stores the files that changed. It returns the paths of those with several hard links, and the number for
// which it learned a new stamp.
func (r *recorder) recordFiles(ctx context.Context, files []plannedFile, b *batch) ([]string, int, error) {
	var (
		mu      sync.Mutex
		linked  []string
		learned atomic.Int64
	)
	err := inParallel(ctx, len(files), func(i int) error {
		file := files[i]
		now, hasLinks, err := r.examine(file, b)
		if now.stamp != file.entry.record.stamp {
			learned.Add(1)
		}
		file.entry.record = now
		if hasLinks {
			mu.Lock()
			defer mu.Unlock()
			linked = append(linked, file.folder.path+file.entry.name)
		}
		return err
	})
	return linked, int(learned.Load()), err
}

// recordFolder stores a folder's tree. As in git, a folder with no files is left out of its parent.
func (r *recorder) recordFolder(f plannedFolder, b *batch) error {
	idSize := r.store.format.Size()
	tree := make([]byte, 0, len(f.entries)*(idSize+24))
	for _, e := range f.entries {
		recorded := &e.record
		if e.sub != nil {
			recorded = &e.sub.tree
		}
		if recorded.mode != 0 {
			tree = treeEntry{e.name, node{recorded.mode, recorded.id}}.appendTo(tree, idSize)
		}
	}
	if len(tree) == 0 && f.folder.path != "" {
		f.folder.tree = record{}
		return nil
	}
	id := hashObject(r.store.format, kindTree, tree)
	if id == f.folder.tree.id {
		return nil
	}
	f.folder.tree = record{mode: modeFolder, id: id}
	return b.add(id, kindTree, tree)
}

// forgetRecords undoes a failed snapshot, whose records may name objects that never reached the store.
func (p plan) forgetRecords() {
	for _, file := range p.files {
		file.entry.record = record{}
	}
	for _, f := range p.folders {
		f.folder.tree = record{}
	}
}
