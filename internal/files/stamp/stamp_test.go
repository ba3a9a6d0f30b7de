package stamp

import (
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

func TestAStampIsTrustedOnlyAfterItsTick(t *testing.T) {
	fine := time.Unix(100, 5)
	coarse := time.Unix(100, 0)
	for _, c := range []struct {
		changed time.Time
		after   time.Duration
		want    bool
	}{
		{fine, -time.Hour, false},
		{fine, time.Millisecond, false},
		{fine, time.Second, true},
		{coarse, time.Second, false},
		{coarse, 3 * time.Second, true},
	} {
		s := Stamp{Changed: c.changed.UnixNano()}
		if got := s.SettledAt(c.changed.Add(c.after)); got != c.want {
			t.Errorf("%s after %d: got %v", c.after, s.Changed, got)
		}
	}
}

func TestTheEncodingIsThatOfTheCachesOnDisk(t *testing.T) {
	const stored = "0000000000000001" + "fffffffffffffffe" + "0000000000000003" + "0000000000000104"
	s := Stamp{Size: 1, Modified: -2, Changed: 3, Inode: 260}
	data := s.AppendTo(nil)
	if got := hex.EncodeToString(data); got != stored || Decode(data) != s {
		t.Errorf("encoded as %s, and decoded as %+v", got, Decode(data))
	}
	if got := Decode(data[:EncodedSize-1]); got != (Stamp{}) {
		t.Errorf("cut short, it decodes as %+v", got)
	}
}

func TestOnlyTheFullStampSeesAWriteThatKeepsSizeAndTime(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no time that programs cannot set back")
	}
	file := filepath.Join(t.TempDir(), "file")
	write := func(text string) os.FileInfo {
		modified := time.Unix(100, 0)
		writeErr := errors.Join(os.WriteFile(file, []byte(text), 0o644), os.Chtimes(file, modified, modified))
		info, err := os.Lstat(file)
		if err := errors.Join(writeErr, err); err != nil {
			t.Fatal(err)
		}
		return info
	}
	before := write("one")
	for !Of(before).SettledAt(time.Now()) {
		time.Sleep(FineTick)
	}
	after := write("two")
	if Of(before) == Of(after) || ByModTime(before) != ByModTime(after) {
		t.Errorf("the stamp went from %+v to %+v", Of(before), Of(after))
	}
}
