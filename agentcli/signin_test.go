package agentcli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/lookup"
)

// signInOf is a made-up sign-in of Claude Code's, whose token has that long to live.
func signInOf(token string, life time.Duration) string {
	return fmt.Sprintf(`{"claudeAiOauth":{"expiresAt":%d,"refreshToken":"%s-token-0123456789"}}`, time.Now().Add(life).UnixMilli(), token)
}

// useSignIn does what Claude Code is reported to do before a request: under its lock it reads the sign-in again,
// and renews one that is due. It exits if the token was spent.
func useSignIn(home, tokenServer string) {
	lock := newClaudeLock(filepath.Join(home, ".credentials.json"))
	for os.Mkdir(lock.path, 0o700) != nil {
		time.Sleep(10 * time.Millisecond)
	}
	defer os.Remove(lock.path)
	if !lock.isDue() {
		return
	}
	old, _ := os.ReadFile(lock.signIn)
	reply, err := http.Post(tokenServer, "application/json", strings.NewReader(string(old)))
	if err != nil || reply.StatusCode != http.StatusOK {
		os.Exit(1)
	}
	defer reply.Body.Close()
	renewed, _ := io.ReadAll(reply.Body)
	_ = replaceFile(lock.signIn, renewed)
}

func (r *rig) usersSignIn() string { return filepath.Join(r.home, ".claude", ".credentials.json") }

func (r *rig) eventually(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Errorf("gave up waiting until %s", what)
			return
		}
	}
}

func (r *rig) awaitContent(path, want string) {
	r.Helper()
	r.eventually(path+" holds "+want, func() bool {
		content, _ := os.ReadFile(path)
		return string(content) == want
	})
}

// whileRunning starts a CLI that waits, and acts on its home.
func (r *rig) whileRunning(act func(home string)) {
	home := r.lease()
	r.runAnd(func(run *Run, body event.Body) {
		if _, ready := body.(*event.AgentSession); ready {
			defer run.Stop(event.StopByUser)
			act(home.path)
		}
	})
}

func TestRunsThatStartWithATokenThatIsDueRenewItOnce(t *testing.T) {
	renewed := signInOf("renewed", time.Hour)
	var mu sync.Mutex
	var renewals int
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(200 * time.Millisecond)
		mu.Lock()
		defer mu.Unlock()
		renewals++
		if renewals > 1 {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprint(w, renewed)
	}))
	defer server.Close()
	r := newRig(t, Claude)
	r.inHome(".claude/.credentials.json", signInOf("stored", time.Minute))
	var runs sync.WaitGroup
	for n := range 3 {
		r.script(n, "use-sign-in "+server.URL, claudeDone)
	}
	for range 3 {
		runs.Go(func() {
			if ended, err := New(r.options).Run(t.Context(), r.request); err != nil || ended.Text != "Done." {
				t.Errorf("a run ended as %+v, %v", ended, err)
			}
		})
	}
	runs.Wait()
	equal(t, "renewals, the user's file, a lock is left", []any{renewals, r.read(r.usersSignIn()), lookup.Exists(newClaudeLock(r.usersSignIn()).path)}, []any{1, renewed, false})
}

func TestARenewalOnEitherSideReachesTheOtherWhileTheRunLasts(t *testing.T) {
	r := newRig(t, Claude, claudeInit, "hang")
	r.inHome(".claude/.credentials.json", signInOf("stored", time.Hour))
	r.whileRunning(func(home string) {
		files := []string{filepath.Join(home, ".credentials.json"), r.usersSignIn()}
		for n := range 4 {
			renewed := signInOf(fmt.Sprint("renewal", n), time.Hour)
			err := replaceFile(files[n%2], []byte(renewed))
			for try := 0; err != nil && try < 20; try++ { // Windows refuses while the other side is reading the file
				time.Sleep(10 * time.Millisecond)
				err = replaceFile(files[n%2], []byte(renewed))
			}
			r.must(err)
			r.awaitContent(files[1-n%2], renewed)
		}
	})
	contains(t, r.read(r.usersSignIn()), "renewal3")
}

func TestARunAndTheUsersSessionTakeTurnsToRenew(t *testing.T) {
	r := newRig(t, Claude, claudeInit, "hang")
	r.inHome(".claude/.credentials.json", signInOf("stored", time.Hour))
	r.whileRunning(func(home string) {
		sides := []*renewalLock{newClaudeLock(filepath.Join(home, ".credentials.json")), newClaudeLock(r.usersSignIn())}
		for n, renewing := range sides {
			waiting := sides[1-n]
			renewed := signInOf(fmt.Sprint("renewal", n), time.Hour)
			r.must(os.Mkdir(renewing.path, 0o700))
			r.eventually("the other side is locked", func() bool { return lookup.Exists(waiting.path) })
			r.must(replaceFile(renewing.signIn, []byte(renewed)))
			r.must(os.Remove(renewing.path))
			r.eventually("the other side is free", func() bool { return !lookup.Exists(waiting.path) })
			equal(t, "what it then reads", r.read(waiting.signIn), renewed)
		}
	})
}

func TestARenewalIsKeptWhenTheUserHasChangedAnotherEntry(t *testing.T) {
	const stored, renewed, server = `{"refreshToken":"stored-token-0123456789"}`, `{"refreshToken":"renewed-token-0123456789"}`, `{"token":"server-token-0123456789"}`
	shared := newSharedFile("", []byte(`{"claudeAiOauth":`+stored+`}`))
	merged := shared.merge([]byte(`{"claudeAiOauth":`+stored+`,"mcpOAuth":`+server+`}`), []byte(`{"claudeAiOauth":`+renewed+`}`))
	equal(t, "the file", string(merged), `{"claudeAiOauth":`+renewed+`,"mcpOAuth":`+server+`}`)
}

func TestASignOutOfTheUsersIsNotUndone(t *testing.T) {
	r := newRig(t, Claude, claudeInit, "hang")
	r.inHome(".claude/.credentials.json", signInOf("stored", time.Hour))
	r.whileRunning(func(home string) {
		r.must(os.Remove(r.usersSignIn()))
		r.must(replaceFile(filepath.Join(home, ".credentials.json"), []byte(signInOf("renewed", time.Hour))))
	})
	equal(t, "the user's file is there", lookup.Exists(r.usersSignIn()), false)
}
