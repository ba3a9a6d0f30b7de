package gc

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/tenon/tenon/internal/journal/store"
)

// The lengths of an object's id in hexadecimal, for git's two hashes.
const sha1Digits, sha256Digits = 40, 64

// needs is what the runs that stay may ask of the stores of trees.
//
// It takes for an object's id whatever looks like one, in any event and in the JSON files of the run's folder. So an event
// that gains a field, or one that a later tenon wrote, keeps its trees with no change here.
type needs struct {
	store *store.Store
	// gone are the runs that do not count, although a dry run leaves them in the journal.
	gone map[string]bool
	runs map[string]*runNeeds
	ids  map[string]bool
}

// runNeeds is what is known of one run or loop.
type runNeeds struct {
	// seq is that of the last event that was read.
	seq int64
	// stores has the names of the stores of its trees.
	stores []string
	// damaged is set if one of its events cannot be read, so that it may need anything in its stores.
	damaged bool
}

func newNeeds(s *store.Store, removed []Run) *needs {
	n := &needs{store: s, gone: map[string]bool{}, runs: map[string]*runNeeds{}, ids: map[string]bool{}}
	for _, r := range removed {
		n.gone[r.Run] = true
	}
	return n
}

// update reads what has been stored since the last call.
func (n *needs) update() error {
	all, err := n.store.Everything()
	if err != nil {
		return err
	}
	for _, id := range all {
		if n.gone[id] {
			continue
		}
		if n.runs[id] == nil {
			n.runs[id] = &runNeeds{}
		}
		// The files come first, because an undo stores its event before it drops its plan.
		if err := errors.Join(n.readFiles(id), n.readEvents(id, n.runs[id])); err != nil {
			return err
		}
	}
	return nil
}

// readEvents decodes only the name of the store, as it reads the whole journal.
func (n *needs) readEvents(id string, run *runNeeds) error {
	return eachLine(n.store, id, run.seq, func(line store.Line) {
		n.addIDs(line.JSON)
		isSound := line.Seq == run.seq+1 && gjson.ValidBytes(line.JSON) && gjson.GetBytes(line.JSON, "seq").Int() == line.Seq
		run.seq = line.Seq
		if !isSound {
			run.damaged = !store.IsLoop(id) // a loop has no trees of its own
		} else if name := storeNamedBy(line.JSON); name != "" {
			run.stores = append(run.stores, name)
		}
	})
}

// readFiles finds the trees of an undo that was cut off, which only its plan names.
func (n *needs) readFiles(id string) error {
	folder := os.DirFS(n.store.RunDir(id))
	names, _ := fs.Glob(folder, "*.json") // the pattern is well formed
	for _, name := range names {
		data, err := fs.ReadFile(folder, name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		n.addIDs(data)
	}
	return nil
}

func (n *needs) addIDs(text []byte) {
	start := 0
	for i := 0; i <= len(text); i++ {
		if i < len(text) && isHexDigit(text[i]) {
			continue
		}
		if digits := i - start; digits == sha1Digits || digits == sha256Digits {
			n.ids[string(text[start:i])] = true
		}
		start = i + 1
	}
}

func isHexDigit(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c && c <= 'f' }

// users returns the runs that may have trees in a store, and those of them that are damaged. A damaged run that does not say
// which store is its own may use any.
func (n *needs) users(name string) (all, damaged []string) {
	for _, id := range slices.Sorted(maps.Keys(n.runs)) {
		run := n.runs[id]
		mayUse := slices.Contains(run.stores, name) || run.damaged && len(run.stores) == 0
		if mayUse {
			all = append(all, id)
		}
		if mayUse && run.damaged {
			damaged = append(damaged, id)
		}
	}
	return all, damaged
}

// storeNamedBy returns the store of trees that an event gives its run, or "". Those that start and move a run give one.
func storeNamedBy(eventJSON []byte) string { return gjson.GetBytes(eventJSON, "objects").Str }
