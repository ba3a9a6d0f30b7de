package gitview_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/sandbox/gitview"
	pt "github.com/tenon/tenon/internal/testkit/projecttest"
)

func TestAViewLeavesOutTheBranchesOfOtherRunsWhenThereAreMany(t *testing.T) {
	pt.Isolate()
	for branches, want := range map[int]int{64: 64, 65: 1} {
		dir := pt.Repo(t, pt.Files{"a.go": "1"})
		pt.Sh(t, dir, fmt.Sprintf("git branch mine; for n in $(seq %d); do echo create refs/heads/tenon/$n HEAD; done | git update-ref --stdin; git switch -q tenon/7", branches))
		repo, _ := gitview.Find(dir)
		view, err := repo.Create(filepath.Join(pt.Folder(t), "git"), false)
		pt.Check(t, err)
		got := pt.Sh(t, dir, fmt.Sprintf("git --git-dir %q branch", view.Path))
		if strings.Count(got, "tenon/") != want || !strings.Contains(got, "* tenon/7") || !strings.Contains(got, "mine") {
			t.Errorf("of %d it has:\n%s", branches, got)
		}
	}
}
