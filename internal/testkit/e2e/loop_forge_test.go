//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/testkit/forgetest"
)

// withForge gives the crew a bare remote, and a GitHub in front of that.
func (c *crew) withForge() (github *forgetest.Server, bare string) {
	bare = filepath.Join(c.home, "remote.git")
	c.git("clone", "-q", "--bare", c.dir, bare)
	c.git("remote", "add", "origin", bare)
	github = forgetest.Start(c, bare)
	c.env = append(append(c.env, github.Env()...), "TENON_CI_SETTLE=0")
	return github, bare
}

func TestLoopOpensStackedPullRequestsForIssues(t *testing.T) {
	c := hire(t)
	github, bare := c.withForge()
	for range 5 {
		github.AddIssue("Not this", "", "later")
	}
	first := github.AddIssue("Add one", "paths: one/\ncheck: true\n\nTell @someone.", "ready")
	second := github.AddIssue("Add two", fmt.Sprintf("paths: two/\nneeds: #%d, #1", first), "ready")
	one, two := fmt.Sprint("issue-", first), fmt.Sprint("issue-", second)
	c.cast(c.authors, one, does("env; "+addPackage("one", 1)))
	c.cast(c.authors, two, does(addPackage("two", 1)))
	github.Inject(forgetest.SecondaryLimit(1))
	c.tenon(0, "loop", "--issues", "ready", "--merge", "pr").says("2 ready")

	pulls, lanes := github.Pulls(), c.board().Lanes
	equal(t, "pull requests", []string{pulls[0].Head, pulls[0].Base, pulls[1].Head, pulls[1].Base, pulls[1].URL}, []string{"tenon/" + one, "main", "tenon/" + two, "tenon/" + one, lanes[1].PRURL})
	contains(t, pulls[0].Body, "**proven**", "1 passed", "2 passed", "TestValue", fmt.Sprint("Closes #", first))
	contains(t, github.Comments(pulls[0].Number)[0].Body, "**approve**", "Judged.")
	equal(t, "the remote's main", c.git("-C", bare, "log", "--format=%s", "main"), "Work\n")
	lacks(t, c.lastPrompt(one), forgetest.Token)
}

func TestLoopMergesPullRequestsOnlyOnGreenCIAndWithinProtection(t *testing.T) {
	c := hire(t)
	github, bare := c.withForge()
	polls, mended := map[string]int{}, filepath.Join(c.home, "mended")
	github.SetCI(func(sha string) []forgetest.Check {
		result := "success"
		polls[sha]++
		if polls[sha] == 1 {
			result = "pending"
		} else if exec.Command("git", "-C", bare, "cat-file", "-e", sha+":red").Run() == nil && !c.exists(mended) {
			result = "failure"
		}
		return []forgetest.Check{{Name: "test", Result: result}}
	})
	c.cast(c.authors, "later", does("test -d one && "+addPackage("later", 1)))
	c.tenon(1, "loop", "--merge", "pr-auto", "--backlog", c.backlog("one", "red", "later|needs: one")).says("CI failed: test")
	equal(t, "lanes", states(c.board()), map[string]string{"one": "merged", "red": "blocked:ci", "later": "merged"})
	equal(t, "the remote's branches", c.git("-C", bare, "branch", "--format=%(refname:short)"), "main\ntenon/red\n")

	c.write(mended, "")
	github.Protect("main", forgetest.Protection{Reviews: 1})
	p := c.command("resume", c.board().Loop).start()
	c.eventually("it waits", func() bool { return strings.Contains(p.all(), "red: waits for the approvals that main requires") })
	github.Protect("main", forgetest.Protection{Checks: []string{"test"}})
	p.exits(0).says("3 merged")
	equal(t, "the remote's main", strings.Fields(c.git("-C", bare, "log", "--format=%s", "main")), strings.Fields("Add red Add later Add one Work"))
	equal(t, "pull requests, the user's main", []any{len(github.Pulls()), c.git("log", "--format=%s", "main")}, []any{3, "Work\n"})
}

func TestALocalLoopPushesOnlyWhenAskedTo(t *testing.T) {
	c := hireForNotes(t)
	github, bare := c.withForge()
	github.SetCI(ciThatIs("success"))
	c.tenon(0, "loop", "--merge", "local", "--backlog", c.backlog(note(c, "one")))
	equal(t, "the remote's main", c.git("-C", bare, "log", "--format=%s", "main"), "Work\n")

	other := filepath.Join(c.home, "other")
	c.git("clone", "-q", bare, other)
	c.git("-C", other, "commit", "-q", "--allow-empty", "-m", "Theirs")
	c.git("-C", other, "push", "-q")
	c.hook("pre-push", `git lfs pre-push "$@"`)
	args := []string{"loop", "--merge", "local", "--push", "--backlog", c.backlog(note(c, "one"), note(c, "two"))}
	c.tenon(2, args...).says("--skip-pre-push")
	c.tenon(1, append(args, "--skip-pre-push")...).says("could not be pushed to origin")
	c.git("pull", "-q", "--rebase", "origin", "main")
	c.tenon(0, "resume", "last").says("1 merged")
	equal(t, "the remote's main", c.git("-C", bare, "log", "--format=%s", "main"), "Add two\nAdd one\nTheirs\nWork\n")

	c.tenon(0, "gc", "--older-than", "0").says("Removed 2 runs")
	c.tenon(2, "board").says("has had no loop")
}

func ciThatIs(result string) func(string) []forgetest.Check {
	return func(string) []forgetest.Check { return []forgetest.Check{{Name: "test", Result: result}} }
}

func (c *crew) hook(name, script string) {
	c.must(os.WriteFile(c.path(".git/hooks/"+name), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
}

func TestThePrePushHookSeesThePushedCommitFromInsideTheSandbox(t *testing.T) {
	c := hireForNotes(t)
	_, bare := c.withForge()
	escaped := filepath.Join(c.home, "escaped")
	c.hook("pre-push", "touch "+escaped+`; read -r ours commit theirs old
test "$commit" = "$(git rev-parse HEAD)" || exit 9
if test -f secret.md; then echo "not $theirs to $1"; exit 1; fi`)
	c.tenon(1, "loop", "--merge", "pr", "--backlog", c.backlog(note(c, "open"), note(c, "secret"))).says("the pre-push hook refused the push")
	c.tenon(0, "inbox").says("not refs/heads/tenon/secret to origin", "--skip-pre-push")
	equal(t, "the remote's branches", c.git("-C", bare, "branch", "--format=%(refname:short)"), "main\ntenon/open\n")
	equal(t, "an escape, the hook's branches", []any{c.exists(escaped), c.git("branch", "--list", "tenon/loop-*")}, []any{false, ""})
}

func TestALoopWatchesTheMainThatItPushedAndReleasesOnlyAGreenOne(t *testing.T) {
	c := hireForNotes(t)
	github, bare := c.withForge()
	args := []string{"loop", "--merge", "local", "--push", "--backlog", c.backlog(note(c, "one"))}
	c.tenon(2, append(args, "--release", "v1..2")...).says("cannot name a tag")
	github.SetCI(ciThatIs("failure"))
	c.tenon(1, args...).says("main is pushed", "CI failed: test")
	github.SetCI(ciThatIs("cancelled"))
	c.tenon(1, "resume", "last", "--release", "v1.0.0", "--ci-timeout", "1s").says("CI gave no verdict")
	equal(t, "tags", c.git("tag"), "")

	github.SetCI(ciThatIs("success"))
	c.tenon(0, "resume", "last").says("released v1.0.0")
	equal(t, "the remote's tag", c.git("-C", bare, "rev-parse", "v1.0.0^{commit}"), c.git("rev-parse", "main"))
	contains(t, c.git("-C", bare, "cat-file", "tag", "v1.0.0"), "- one: Add one")
	c.tenon(2, append(args, "--release", "v1.0.0")...).says("is there already")
}
