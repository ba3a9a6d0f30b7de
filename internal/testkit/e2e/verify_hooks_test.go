//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestThePrePushHook(t *testing.T) {
	t.Parallel()
	r := newShop(t, nil)
	remote := filepath.Join(r.home, "remote.git")
	r.git("init", "-q", "--bare", remote)
	r.git("remote", "add", "origin", remote)
	r.git("push", "-q", "-u", "origin", "main")
	r.git("push", "-q", "origin", "main:old")
	r.must(os.MkdirAll(r.path(".git/hooks"), 0o755))
	r.must(os.WriteFile(r.path(".git/hooks/pre-push"), []byte(r.read(r.shipped("examples/hooks/pre-push"))), 0o755))
	push := func(code int, refspec string) *process {
		t.Helper()
		return r.program(nil, "git", "push", "origin", refspec).start().exits(code)
	}

	r.write("shop.sh", shopBug)
	r.commit()
	push(1, "main").says("regression", "--no-verify")
	push(1, "main:new").says("regression")
	r.write("shop.sh", shopTidy)
	push(1, "main").says("Uncommitted files")
	r.commit()
	push(1, "main~1:main").says("Check out")
	push(0, "main").says("clean")
	lacks(t, push(0, ":old").all(), "clean")

	// In a linked worktree git gives its hooks GIT_DIR.
	r.git("worktree", "add", "-q", "-b", "topic", filepath.Join(r.home, "topic"))
	r.dir = filepath.Join(r.home, "topic")
	push(0, "topic:empty").says("Nothing has changed")
	r.write("shop.sh", shopBug)
	r.commit()
	push(1, "topic").says("regression")
}

type hookAnswer struct{ Decision, Reason, SystemMessage string }

// stopHook calls the hook as an agent would, but from another folder. The session's key differs by agent.
func (r *rig) stopHook(sessionKey string, args ...string) (answer hookAnswer) {
	r.Helper()
	p := r.program(nil, r.shipped("examples/hooks/tenon-stop-hook"), args...)
	p.Dir, p.Stdin = r.home, strings.NewReader(fmt.Sprintf(`{%q: "../%[1]s", "cwd": %q}`, sessionKey, r.dir))
	r.must(json.Unmarshal([]byte(p.start().exits(0).stdout.String()), &answer))
	return answer
}

func TestTheStopHookSendsAnAgentBackButNeverForEver(t *testing.T) {
	t.Parallel()
	need(t, "jq")
	r := newShop(t, nil)
	equal(t, "with no change", r.stopHook("session_id"), hookAnswer{})

	var decisions []string
	for attempt := range 4 {
		r.write("shop.sh", fmt.Sprintf("# Attempt %d.\n%s", attempt, shopBug))
		answer := r.stopHook("session_id")
		contains(t, answer.Reason+answer.SystemMessage, "regression")
		decisions = append(decisions, answer.Decision)
	}
	equal(t, "rounds", decisions, []string{"block", "block", "block", ""})
	equal(t, "another session", r.stopHook("sessionId").Decision, "block")
	equal(t, "the same files again", r.stopHook("sessionId").Decision, "")

	r.write("shop.sh", shopTidy)
	equal(t, "once mended", r.stopHook("session_id"), hookAnswer{})
	equal(t, "status", r.git("status", "--porcelain"), " M shop.sh\n")
}

func TestTheStopHookLetsAnAgentStopWhenNothingCanBeJudged(t *testing.T) {
	t.Parallel()
	need(t, "jq")
	r := newRig(t, map[string]string{"notes.txt": "Hello"})
	equal(t, "outside a repository", r.stopHook("session_id"), hookAnswer{})
	r.git("init", "-q")
	for want, answer := range map[string]hookAnswer{"unverified": r.stopHook("session_id"), "judged nothing": r.stopHook("session_id", "--base", "nowhere")} {
		equal(t, "decision", answer.Decision, "")
		contains(t, answer.SystemMessage, want)
	}
}
