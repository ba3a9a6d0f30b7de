package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestManyStampCachesAreSweptLessOftenThanFew(t *testing.T) {
	s := &store{dir: t.TempDir()}
	mark := func(name, root string) {
		if err := os.WriteFile(filepath.Join(s.dir, stampsVersion+name+rootSuffix), []byte(root), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, skipped := range []int{0, 3} {
		live := skipped * marksPerOpening
		for i := range live {
			mark(fmt.Sprint("live", i), s.dir)
		}
		s.sweepStampsIfDue()
		mark("gone", filepath.Join(s.dir, "gone"))
		openings := 0
		for ; len(s.stampMarks()) > live && openings < 10; openings++ {
			s.sweepStampsIfDue()
		}
		if openings != skipped+1 || len(s.stampMarks()) != live {
			t.Errorf("among %d caches, %d are left after %d openings", live, len(s.stampMarks()), openings)
		}
	}
}
