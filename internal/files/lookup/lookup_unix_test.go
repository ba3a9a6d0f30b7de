//go:build unix

package lookup

import (
	"os"
	"path/filepath"
	"testing"
)

func TestABrokenLinkTakesItsNameAndLeadsNowhere(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink("missing", link); err != nil {
		t.Fatal(err)
	}
	if _, err := RealPath(link); err == nil || Exists(link) || !IsTaken(link) {
		t.Errorf("RealPath's error is %v, Exists %t, IsTaken %t", err, Exists(link), IsTaken(link))
	}
}
