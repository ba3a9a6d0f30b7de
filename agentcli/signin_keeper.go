package agentcli

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/tenon/tenon/internal/files/stamp"
)

// keepEvery is how often a sign-in is compared with the user's. A renewal over the network takes several times as long.
const keepEvery = 20 * time.Millisecond

// signInKeeper keeps the sign-in in a clean home the same as the user's while a process runs. A renewal spends the old
// token, and a CLI writes the new one by replacing the file, which no link survives. Whoever presents the spent token
// afterwards is signed out. The user's own folder cannot be shared instead, as it holds hooks and conversations.
type signInKeeper struct {
	home *Home
	// lock is nil for a CLI that takes no lock to renew.
	lock *renewalLock
	// renewed is told the secrets of each new sign-in.
	renewed func(secrets []string)
	// compared has the stamps that both sides of each file had when they were last in step.
	compared map[string][2]stamp.Stamp
	cancel   context.CancelFunc
	done     chan struct{}
}

// renewalLock returns the lock that a clean home has to share with the user's folder, or nil.
func (v *invocation) renewalLock() *renewalLock {
	if !v.clean() {
		return nil
	}
	return v.account.lock
}

// keepSignIn starts a keeper for the files that the home has just been given.
func (r *Run) keepSignIn(lock *renewalLock) {
	v := r.invocation
	if !v.clean() {
		return
	}
	for _, name := range v.account.links {
		current, _ := readJSON(v.user.file(name)) // it may have been renewed since the account was read
		r.feed.hide(secretsIn(current, false))
	}
	ctx, cancel := context.WithCancel(context.Background())
	r.keeper = &signInKeeper{home: v.home, lock: lock, renewed: r.feed.hide, compared: map[string][2]stamp.Stamp{}, cancel: cancel, done: make(chan struct{})}
	go r.keeper.keep(ctx)
}

func (r *Run) stopKeepingSignIn() {
	if r.keeper != nil {
		r.keeper.cancel()
		<-r.keeper.done
		r.keeper = nil
	}
}

func (k *signInKeeper) keep(ctx context.Context) {
	defer close(k.done)
	defer k.lock.release()
	links := k.home.ledger().Links
	root, err := os.OpenRoot(k.home.path)
	if err != nil {
		return
	}
	defer root.Close()
	ticker := time.NewTicker(keepEvery)
	defer ticker.Stop()
	for len(links) > 0 {
		// A lock that was seen free is let go only after the files are in step, so that the next to take it reads the new token.
		update, isBeingRenewed := k.lock.observe(root)
		if !isBeingRenewed {
			k.compare(root, links)
		}
		update()
		select {
		case <-ticker.C:
		case <-ctx.Done():
			k.compare(root, links)
			k.lock.unblock(root)
			return
		}
	}
}

func (k *signInKeeper) compare(root *os.Root, links map[string]sharedFile) {
	for name, shared := range links {
		began := time.Now()
		stamps := [2]stamp.Stamp{stampOf(shared.Path), stampOf(filepath.Join(k.home.path, name))}
		if k.compared[name] == stamps {
			continue
		}
		content, err := shared.keepInStep(root, name)
		if err != nil {
			continue // it is tried again
		}
		if stamps[0].SettledAt(began) && stamps[1].SettledAt(began) {
			k.compared[name] = stamps
		}
		if content == nil {
			continue
		}
		k.renewed(secretsIn(objectIn(content), false))
		links[name] = newSharedFile(shared.Path, content)
		_ = k.home.note(func(l *ledger) { l.Links[name] = links[name] }) // it matters only if this process dies
	}
}

// stampOf tells whether a sign-in has to be read again. On Windows a CLI cannot replace a file while it is being read,
// and would lose the renewal.
func stampOf(path string) (s stamp.Stamp) {
	if info, err := os.Stat(path); err == nil {
		s = stamp.Of(info)
	}
	return s
}
