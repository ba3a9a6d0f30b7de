package agentcli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tenon/tenon/internal/files/stamp"
)

// Claude Code renews its token when that has five minutes left. It does so under a lock, which is a folder beside the
// sign-in and counts as abandoned after a minute, and it reads the sign-in again once it has the lock.
const (
	claudeLockName    = ".oauth_refresh.lock"
	claudeRenewsAhead = 5 * time.Minute
	claudeLockLife    = time.Minute
	// longestLock bounds how long a run can keep the user's own session from renewing.
	longestLock = claudeLockLife / 2
)

// renewalLock joins the lock in a clean home to the one in the user's folder, so that one process renews at a time.
// Its methods do nothing on nil.
type renewalLock struct {
	// signIn and path are the user's file and lock.
	signIn, path string
	// taken is when this took the user's lock, or zero. With atStart it did so for a CLI that is about to renew.
	taken   time.Time
	atStart bool
	// overdue is set while the CLI has its lock for longer than longestLock.
	overdue bool
	// blocking is set while the lock in the home is this one's, and stands for another's in the user's folder.
	blocking bool
	// expires is when the token ends that the user's file held with the stamp read, or zero.
	expires time.Time
	read    stamp.Stamp
}

func newClaudeLock(signIn string) *renewalLock {
	return &renewalLock{signIn: signIn, path: filepath.Join(filepath.Dir(signIn), claudeLockName)}
}

// isDue reports whether a CLI that started with the user's sign-in would renew it at once.
func (l *renewalLock) isDue() bool {
	began := time.Now()
	if current := stampOf(l.signIn); current != l.read {
		if current.SettledAt(began) {
			l.read = current
		}
		l.expires = time.Time{}
		content, _ := readJSON(l.signIn)
		if millis, known := tableAt(content, "claudeAiOauth")["expiresAt"].(float64); known {
			l.expires = time.UnixMilli(int64(millis))
		}
	}
	return !l.expires.IsZero() && time.Until(l.expires) < claudeRenewsAhead
}

// awaitTurn lets one of the runs that start with a token that is due go first, and has the others wait for its renewal.
func (l *renewalLock) awaitTurn(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, claudeLockLife)
	defer cancel()
	for l != nil && l.isDue() && ctx.Err() == nil {
		if err := l.take(); !errors.Is(err, fs.ErrExist) {
			l.atStart = err == nil
			return
		}
		time.Sleep(keepEvery)
	}
}

func (l *renewalLock) take() error {
	if info, err := os.Lstat(l.path); err == nil && isAbandoned(info) {
		os.Remove(l.path)
	}
	err := os.Mkdir(l.path, 0o700)
	if err == nil {
		l.taken = time.Now()
	}
	return err
}

func isAbandoned(lock fs.FileInfo) bool { return time.Since(lock.ModTime()).Abs() > claudeLockLife }

func (l *renewalLock) release() {
	if l == nil || l.taken.IsZero() {
		return
	}
	// After a longer pause, such as a machine's sleep, the lock may be another's.
	if time.Since(l.taken.Round(0)) < claudeLockLife {
		os.Remove(l.path)
	}
	l.taken = time.Time{}
	l.atStart = false
}

// observe looks at both locks, and returns the function that acts on what it saw. isBeingRenewed is set while one side
// renews and the other is held back. Neither file may be read then, since Windows would refuse to replace it.
func (l *renewalLock) observe(home *os.Root) (update func(), isBeingRenewed bool) {
	if l == nil {
		return func() {}, false
	}
	_, err := home.Lstat(claudeLockName)
	isRenewing := err == nil && !l.blocking
	users, err := os.Lstat(l.path)
	otherIsRenewing := err == nil && l.taken.IsZero() && !isAbandoned(users)
	l.overdue = l.overdue && isRenewing
	switch {
	case isRenewing && l.taken.IsZero() && !l.overdue:
		_ = l.take() // if another has it, whichever fails gets the other's token with the next comparison
	case otherIsRenewing && !l.blocking:
		l.blocking = home.Mkdir(claudeLockName, 0o700) == nil
	}
	isBeingRenewed = isRenewing && !l.taken.IsZero() || otherIsRenewing && l.blocking
	return func() {
		if !otherIsRenewing {
			l.unblock(home)
		}
		if !l.taken.IsZero() && time.Since(l.taken) > longestLock {
			l.overdue = isRenewing
			l.release()
		}
		if !isRenewing && (!l.atStart || !l.isDue()) {
			l.release()
		}
	}, isBeingRenewed
}

// unblock takes this one's lock out of the home. One that Windows will not let go yet stays this one's until the next look.
func (l *renewalLock) unblock(home *os.Root) {
	if l != nil && l.blocking {
		err := home.Remove(claudeLockName)
		l.blocking = err != nil && !errors.Is(err, fs.ErrNotExist)
	}
}
