package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/git"
	"github.com/tenon/tenon/internal/git/scratch/deps"
)

// signTimeout ends a signing program that waits for a person by some means that could not be turned off.
var signTimeout = 20 * time.Second

var (
	errNoIdentity = errors.New(`git does not know who you are. Run "git config --global user.name NAME" and "git config --global user.email ADDRESS"`)
	errCannotSign = errors.New(`commit.gpgsign is set, and the key cannot sign without a prompt. Unlock it in gpg-agent or ssh-agent, or run "git config commit.gpgsign false"`)
)

// standInIdentity returns the variables that name tenon as author and committer, for commits that will be on no branch.
func standInIdentity() []string {
	return []string{"GIT_AUTHOR_NAME=tenon", "GIT_AUTHOR_EMAIL=tenon@localhost", "GIT_COMMITTER_NAME=tenon", "GIT_COMMITTER_EMAIL=tenon@localhost"}
}

// commitWarnings returns a sentence for each thing that would stop the final commit if it were made now.
func (r *record) commitWarnings(ctx context.Context) (warnings []string) {
	g := r.inUsersFolder()
	identityErr := checkIdentity(ctx, g)
	if identityErr != nil {
		g = g.WithEnv(standInIdentity()...)
	}
	for _, err := range []error{identityErr, r.checkSigning(ctx, g)} {
		if err != nil {
			warnings = append(warnings, "The final commit will fail: "+err.Error()+".")
		}
	}
	return warnings
}

func checkIdentity(ctx context.Context, g git.Runner) error {
	for _, who := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if _, err := g.Run(ctx, "var", who); err != nil {
			return cmp.Or(ctx.Err(), errNoIdentity)
		}
	}
	return nil
}

func mustSign(ctx context.Context, g git.Runner) (bool, error) {
	value, err := g.Optional(ctx, "config", "--type=bool", "commit.gpgsign")
	return value == "true", err
}

// checkSigning finds out whether commits can be signed, if they must be. It signs an empty one, in a folder of objects
// that is then thrown away.
func (r *record) checkSigning(ctx context.Context, g git.Runner) error {
	if must, err := mustSign(ctx, g); !must {
		return err
	}
	objects, err := os.MkdirTemp(r.home, "objects-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(objects)
	g = g.WithEnv("GIT_OBJECT_DIRECTORY=" + objects)
	empty, err := g.Run(ctx, "mktree")
	if err == nil {
		_, err = r.sign(ctx, g.WithInput("Can this key sign?\n"), "commit-tree", empty)
	}
	return err
}

func (r *record) writeCommit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	g := r.inUsersFolder()
	if err := checkIdentity(ctx, g); err != nil {
		return "", err
	}
	message, err := g.WithInput(message).Run(ctx, "stripspace")
	if err != nil || message == "" {
		return "", cmp.Or(err, errors.New("the commit message is empty"))
	}
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	must, err := mustSign(ctx, g)
	if err != nil {
		return "", err
	}
	g = g.WithInput(message + "\n")
	if must {
		return r.sign(ctx, g, args...)
	}
	return g.Run(ctx, args...)
}

// sign runs commit-tree with the user's key.
func (r *record) sign(ctx context.Context, g git.Runner, args ...string) (string, error) {
	g, err := r.withoutPinentry(ctx, g)
	if err != nil {
		return "", err
	}
	limited, cancel := context.WithTimeout(ctx, signTimeout)
	defer cancel()
	commit, err := g.Run(limited, append(args, "-S")...)
	switch {
	case err == nil || ctx.Err() != nil:
		return commit, err
	case limited.Err() != nil:
		return "", fmt.Errorf("%w (no answer in %s)", errCannotSign, signTimeout)
	}
	return "", fmt.Errorf("%w (%s)", errCannotSign, strings.Join(strings.Fields(err.Error()), " "))
}

// withoutPinentry returns a Runner whose GnuPG fails rather than ask for a passphrase. Its agent would otherwise ask on
// whichever screen it was started from.
func (r *record) withoutPinentry(ctx context.Context, g git.Runner) (git.Runner, error) {
	out, err := g.Optional(ctx, "config", "-z", "--get-regexp", `^gpg\.(openpgp\.)?program$`)
	program := "gpg"
	for _, setting := range git.SplitNul(out) {
		_, program, _ = strings.Cut(setting, "\n")
	}
	name := strings.TrimSuffix(filepath.Base(program), ".exe")
	isGnuPG := name == "gpg" || name == "gpg2"
	if err != nil || !isGnuPG {
		return g, err
	}
	wrapper := filepath.Join(r.home, ".gpg")
	script := "#!/bin/sh\nexec " + deps.ShellQuote(program) + ` --batch --no-tty --pinentry-mode error "$@"` + "\n"
	return g.WithSettings("gpg.openpgp.program=" + filepath.ToSlash(wrapper)), os.WriteFile(wrapper, []byte(script), 0o700)
}
