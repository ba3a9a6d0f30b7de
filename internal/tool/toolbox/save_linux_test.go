package toolbox

import (
	"errors"
	"os"
	"syscall"
	"testing"

	"github.com/tenon/tenon/internal/tool"
)

func TestFileBeingSavedHasNoNameUntilItIsWhole(t *testing.T) {
	b := newFixture(t, nil)
	root, err := os.OpenRoot(b.dir)
	b.must(err)
	defer root.Close()
	err = createFilled(root, "f", 0o644, func(f *os.File) error {
		_, err := f.WriteString("whole")
		b.call(tool.ListDir, nil).is("[The folder is empty.]")
		return err
	})
	if errors.Is(err, syscall.EOPNOTSUPP) {
		t.Skip("this file system has no unnamed files")
	}
	b.must(err)
	b.contains("f", "whole")
}

func TestReaderOfTheOldFileNeverSeesAHalfWrittenOne(t *testing.T) {
	b := newFixture(t, files{"f": "old"})
	f, err := os.Open(b.path("f"))
	b.must(err)
	defer f.Close()
	b.edit("f", "old", "new").ok()
	seen := make([]byte, 3)
	if _, err := f.Read(seen); err != nil || string(seen) != "old" {
		t.Errorf("the file was changed in place: %q, %v", seen, err)
	}
	b.call(tool.ListDir, nil).is("f\t3 B")
}
