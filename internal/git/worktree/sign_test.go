package worktree

import (
	"os"
	"strings"
	"testing"
	"time"

	pt "github.com/tenon/tenon/internal/testkit/projecttest"
)

// wantBlockedUntil checks that the fix is given at the start and at the end, and that the work survives to be committed
// once mend has run.
func wantBlockedUntil(t *testing.T, dir, fix, mend string) (commit string) {
	t.Helper()
	config := pt.Sh(t, dir, "cat .git/config")
	l := create(t, dir)
	if len(l.warnings) != 1 || !strings.Contains(l.warnings[0], fix) {
		t.Errorf("warnings: %q", l.warnings)
	}
	pt.Sh(t, l.Path, "echo 2 >a")
	_, err := l.commit()
	wantError(t, err, fix)
	pt.Want(t, config, dir, branchChanges+"; cat .git/config")
	pt.Sh(t, dir, mend)
	commit = l.mustCommit()
	pt.Want(t, "M\ta", dir, branchChanges)
	return commit
}

const signingFix = "git config commit.gpgsign false"

func TestNoIdentity(t *testing.T) {
	t.Parallel()
	dir := pt.Repo(t, pt.Files{"a": "1"})
	pt.Sh(t, dir, "git config --unset user.email; git config user.useConfigOnly true")
	wantBlockedUntil(t, dir, "git config --global user.email", "git config user.email ada@example.com")
}

func TestALockedSSHKey(t *testing.T) {
	pt.Need(t, "ssh-keygen")
	t.Setenv("SSH_AUTH_SOCK", "")
	dir := pt.Repo(t, pt.Files{"a": "1"})
	pt.Sh(t, dir, "ssh-keygen -t ed25519 -a 1 -N password -f ../key; git config gpg.format ssh; git config user.signingKey $PWD/../key; git config commit.gpgsign true")
	commit := wantBlockedUntil(t, dir, signingFix, "ssh-keygen -p -P password -N '' -f ../key")
	pt.Sh(t, dir, "git cat-file commit "+commit+" | grep 'BEGIN SSH SIGNATURE'")
}

func TestALockedGPGKey(t *testing.T) {
	pt.Need(t, "gpg", "gpg-agent", "gpgconf")
	dir := pt.Repo(t, pt.Files{"a": "1"})
	home, err := os.MkdirTemp("", "gpg") // short enough for the agent's socket
	pt.Check(t, err)
	t.Setenv("GNUPGHOME", home)
	t.Cleanup(func() { _, _ = pt.Try(dir, `gpgconf --kill gpg-agent; rm -r "$GNUPGHOME"`) })
	pt.Write(t, home, pt.Files{"gpg-agent.conf": "s2k-count 65536\npinentry-program " + home + "/ask\n", "ask": "#!/bin/sh\ntouch " + home + "/asked"})
	const unlocked = "gpg --batch --pinentry-mode loopback --passphrase password "
	pt.Sh(t, dir, unlocked+"--quick-generate-key 'Ada <ada@example.com>' ed25519; gpgconf --reload gpg-agent; git config commit.gpgsign true")
	commit := wantBlockedUntil(t, dir, signingFix, "echo | "+unlocked+"--sign >/dev/null")
	pt.Sh(t, dir, "git verify-commit "+commit+"; test ! -e "+home+"/asked")
}

func TestASignerThatNeverAnswers(t *testing.T) {
	pt.SkipIfShort(t, "it waits for a timeout")
	defer func(usual time.Duration) { signTimeout = usual }(signTimeout)
	signTimeout = 200 * time.Millisecond
	dir := pt.Repo(t, pt.Files{"a": "1"})
	pt.Write(t, dir, pt.Files{"../signer": "#!/bin/sh\nsleep 600"})
	pt.Sh(t, dir, "git config gpg.program $PWD/../signer; git config commit.gpgsign true")
	wantBlockedUntil(t, dir, signingFix, signingFix)
}
