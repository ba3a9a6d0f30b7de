package strength

import (
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/source"
)

// Memory keeps what tests did under mutants, from one proof of a run to the next. A pass holds only for the same tree. A failure
// holds while the mutant's file and the test are the same, and the test's file has only grown.
// The zero value is ready, and it is safe for concurrent use.
type Memory struct {
	results sync.Map
}

type memoryKey struct {
	mutant          [sha256.Size]byte
	dir, unit, name string
}

type remembered struct {
	failure    mutant.Failure
	tree       string
	definition Definition
}

func keyOf(m *mutant.Mutant) func(*Test) memoryKey {
	digest := sha256.Sum256(fmt.Append(nil, m.Target.File.Path, m.Edit, m.Target.File.Text))
	return func(t *Test) memoryKey { return memoryKey{digest, t.Check.Dir, t.Unit, t.Name} }
}

// recall fills in a mutant's record with the results that still hold.
func (memory *Memory) recall(r *rig, m *mutant.Mutant, tests []*Test) {
	if r.hasOldTests {
		return
	}
	key := keyOf(m)
	for _, t := range tests {
		value, _ := memory.results.Load(key(t))
		then, isKnown := value.(remembered)
		now := t.Definition
		isSameTest := now.Body != "" && now.Body == then.definition.Body
		if isKnown && (then.tree == r.study.Tree || then.failure != 0 && isSameTest && source.LinesWithin([]byte(then.definition.FileText), []byte(now.FileText))) {
			r.records[m].results[t] = then.failure
		}
	}
}

func (memory *Memory) keep(r *rig, m *mutant.Mutant) {
	if r.hasOldTests {
		return
	}
	key := keyOf(m)
	for t, failure := range r.records[m].results {
		memory.results.Store(key(t), remembered{failure, r.study.Tree, *t.Definition})
	}
}
