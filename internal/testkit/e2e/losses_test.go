//go:build unix

package e2e

import (
	"os"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/workspace"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestUndoBringsBackDeletedRepositories(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		command, gitDir string
		flags           []string
	}{
		"nested":               {"rm -rf lib", "lib/.git", nil},
		"top, with no sandbox": {"rm -rf .git; echo new > a.txt", ".git", []string{"--sandbox", "off"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, map[string]string{"a.txt": "old\n"})
			r.write("lib/b.txt", "mine\n")
			r.git("-C", "lib", "init", "-q")
			r.git("-C", "lib", "add", ".")
			r.git("-C", "lib", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Never pushed")
			history, status := r.everyByte(c.gitDir), r.gitStatus()

			receipt := r.tidyUp([]string{c.command}, c.flags...)
			equal(t, "the last flag", receipt.Flags[len(receipt.Flags)-1], event.Flagged{Flag: event.FlagHistoryRemoved, Subject: c.gitDir})
			r.tenon(0, "undo", "last").says("restored  " + c.gitDir)
			equal(t, "the git directory", r.everyByte(c.gitDir), history)
			equal(t, "git status", r.gitStatus(), status)
		})
	}
}

func TestLosingARepositoryThatWasTooLargeToCopyFailsTheRun(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"a.txt": "old\n"})
	r.write("lib/b.txt", "mine\n")
	r.git("-C", "lib", "init", "-q")
	r.write("lib/.git/large", "")
	r.must(os.Truncate(r.path("lib/.git/large"), workspace.MaxGitDirBytes+1))
	r.tidyUp([]string{"echo new > a.txt"})

	r.model(bash("rm -rf lib/.git; git init -q lib; echo newer > a.txt"), mt.Say("Done."))
	r.tenon(1, r.shellRun()...).says("lib/.git was damaged")
}

func TestUndoSaysWhereAReplacedRepositoryIsKept(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"a.txt": "old\n"})
	r.tidyUp([]string{"rm -rf .git; git init -q -b main; echo new > a.txt"}, "--sandbox", "off")
	r.tenon(0, "undo", "last").says("Not restored:", "the old one is kept in")
}

func TestTheReceiptNamesDeletedIgnoredFiles(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{".gitignore": "*.db\n.cache/\n", "a.txt": "old\n"})
	r.write("dev.db", "rows")
	r.write(".cache/x", "made again at need")
	r.tidyUp([]string{"rm -r dev.db .cache; echo new > a.txt"})
	r.tenon(0, "show", "last").says("The run deleted dev.db")
	equal(t, "flags about ignored files", r.receipt().Flags[len(r.receipt().Flags)-1].Subject, "dev.db")
}
