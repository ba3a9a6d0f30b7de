package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// git runs git with the user's configuration, but with no hooks, monitor, terminal or prompt.
type git struct {
	dir string
	env []string
	// settings are KEY=VALUE pairs that override the configuration.
	settings []string
	input    string
	// file, if set, is read in place of the input.
	file *os.File
	// keepHooksPath is for reading that setting, which is otherwise overridden.
	keepHooksPath bool
}

func (g git) withEnv(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g git) withSettings(settings ...string) git {
	g.settings = slices.Concat(g.settings, settings)
	return g
}

func (g git) withInput(input string) git {
	g.input = input
	return g
}

// run returns the output without its last newline.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	options := []string{"--no-pager"}
	if !g.keepHooksPath {
		options = append(options, "-c", "core.hooksPath="+os.DevNull)
	}
	for _, setting := range append([]string{"core.fsmonitor=", "core.splitIndex=false",
		"core.untrackedCache=false", "submodule.recurse=false", "gc.auto=0"}, g.settings...) {
		options = append(options, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = g.dir, append(unattendedEnv(), g.env...), strings.NewReader(g.input), &stderr
	if g.file != nil {
		cmd.Stdin = g.file
	}
	cmd.WaitDelay = time.Second // an agent that git starts may keep the pipes
	detach(cmd)
	out, err := cmd.Output()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return strings.TrimSuffix(string(out), "\n"), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	}
	return "", fmt.Errorf("git %s: %s (%w)", args[0], bytes.TrimSpace(stderr.Bytes()), err)
}

// optional is run for a question that git answers with exit code 1 when there is no such thing.
func (g git) optional(ctx context.Context, args ...string) (string, error) {
	out, err := g.run(ctx, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", nil
	}
	return out, err
}

// list is run for a command that was given -z.
func (g git) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.run(ctx, args...)
	return splitNul(out), err
}

// commitOf returns "" if there is no such commit.
func (g git) commitOf(ctx context.Context, revision string) (string, error) {
	return g.optional(ctx, "rev-parse", "--quiet", "--verify", revision+"^{commit}")
}

// treeOf gives the empty tree for no commit.
func (g git) treeOf(ctx context.Context, commit string) (string, error) {
	if commit == "" {
		return g.run(ctx, "hash-object", "-t", "tree", "--stdin")
	}
	return g.run(ctx, "rev-parse", commit+"^{tree}")
}

func splitNul(out string) []string {
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 })
}

// unattendedEnv drops the variables that lead to a person's screen, and those by which a hook or an alias that started
// tenon would point git at some other repository.
func unattendedEnv() []string {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		for _, kept := range []string{"GIT_CONFIG_", "GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_EXEC_PATH", "GIT_SSH", "GIT_SSL_", "GIT_LFS_"} {
			if strings.HasPrefix(name, kept) {
				return false
			}
		}
		return strings.HasPrefix(name, "GIT_") || slices.Contains([]string{"GPG_TTY", "DISPLAY", "WAYLAND_DISPLAY", "SSH_ASKPASS"}, name)
	})
	return append(env, "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never", "LC_ALL=C")
}
