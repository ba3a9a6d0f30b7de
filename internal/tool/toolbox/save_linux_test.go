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

func TestAnEditKeepsExtendedAttributesAndTheACL(t *testing.T) {
	// The owner and the user with the id 1 may write, and the group may do nothing. Without the ACL, the group could write.
	const acl = "\x02\x00\x00\x00" + "\x01\x00\x06\x00\xff\xff\xff\xff" + "\x02\x00\x06\x00\x01\x00\x00\x00" +
		"\x04\x00\x00\x00\xff\xff\xff\xff" + "\x10\x00\x06\x00\xff\xff\xff\xff" + "\x20\x00\x00\x00\xff\xff\xff\xff"
	attributes := map[string]string{"user.origin": "the scanner", "system.posix_acl_access": acl}
	b := newFixture(t, files{"f": "old"})
	for name, value := range attributes {
		if err := syscall.Setxattr(b.path("f"), name, []byte(value), 0); err != nil {
			t.Skipf("this file system does not take %s: %v", name, err)
		}
	}

	b.edit("f", "old", "new").ok()
	b.contains("f", "new")
	for name, want := range attributes {
		got := make([]byte, len(want))
		if _, err := syscall.Getxattr(b.path("f"), name, got); err != nil || string(got) != want {
			t.Errorf("%s is %q, %v; want %q", name, got, err, want)
		}
	}
}
