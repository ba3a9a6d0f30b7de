package workspace

import (
	"os"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/git"
)

func TestTrackedPathsAgreeWithGit(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		f := newFolder(t, numbered(300))
		f.write(files{strings.Repeat("long", 50): "", "z": ""})
		f.git("init", "-q", "--object-format="+format)
		f.git("config", "splitIndex.maxPercentChange", "100")
		for _, step := range []string{
			"add d0 d1 d2 d3 d4 d5 d6 d7 long*", "commit -qm x", "add --intent-to-add z", "update-index --index-version 4",
			"update-index --split-index", "rm -rq --cached d1 d2 d3 d4 d5 d7/f17.txt", "add d9", "update-index --chmod=+x d0/f0.txt",
		} {
			f.git(strings.Fields(step)...)
			equal(t, format+" after "+step, trackedPaths(f.path(".git")), git.SplitNul(f.git("ls-files", "-z")))
		}
	}
}

func TestCutOffIndexIsRejected(t *testing.T) {
	f := newRepo(t, files{"a": "", "b/c": ""})
	f.git("add", "-A")
	whole, err := os.ReadFile(f.path(".git/index"))
	check(t, err)
	for size := range len(whole) + 1 {
		_, _, ok := parseIndex(whole[:size], 20)
		equal(t, "accepted", ok, size == len(whole))
	}
}
