package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// askGit runs a read-only git command in dir with the user's configuration. Git finds the repository itself here,
// because naming it would skip the ownership check.
func askGit(ctx context.Context, dir string, args ...string) (string, error) {
	return askGitWith(ctx, dir, nil, nil, args...)
}

// askGitWith is askGit with more variables and a standard input.
func askGitWith(ctx context.Context, dir string, env []string, in io.Reader, args ...string) (string, error) {
	var out strings.Builder
	err := runGit(ctx, dir, append(gitEnv(isUserSetting), env...), in, &out, args)
	return out.String(), err
}

// storeGit runs git on one of tenon's stores, with none of the user's configuration or attributes.
func storeGit(ctx context.Context, storeDir string, out io.Writer, args ...string) error {
	env := append(gitEnv(func(name string) bool { return name == "GIT_EXEC_PATH" }),
		"GIT_DIR="+storeDir, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1")
	options := []string{"-c", "core.quotePath=false", "-c", "core.attributesFile=" + os.DevNull}
	return runGit(ctx, storeDir, env, nil, out, append(options, args...))
}

func runGit(ctx context.Context, dir string, env []string, in io.Reader, out io.Writer, args []string) error {
	options := []string{"--no-pager", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor="}
	cmd := exec.CommandContext(ctx, "git", slices.Concat(options, args)...)
	var stderr bytes.Buffer
	cmd.Dir = dir
	cmd.Env = env
	cmd.Stdin = in
	cmd.Stdout = out
	cmd.Stderr = &stderr
	err := cmd.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("%w. Install it (for example \"apt install git\" or \"brew install git\") and run again", ErrNoGit)
	}
	return fmt.Errorf("git in %s: %s (%w)", dir, bytes.TrimSpace(stderr.Bytes()), err)
}

// gitEnv is this process's environment with only those GIT_ variables that keep accepts. The others, which a hook or
// an alias passes down, would point git at some other repository or index.
func gitEnv(keep func(name string) bool) []string {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return strings.HasPrefix(name, "GIT_") && !keep(name)
	})
	return append(env, "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
}

func isUserSetting(name string) bool {
	return strings.HasPrefix(name, "GIT_CONFIG_") || name == "GIT_EXEC_PATH"
}

// exitStatus is that of the git command that failed with err, or -1 if it did not get that far.
func exitStatus(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}

// quoted puts a path in the form that git takes where a newline or a colon would otherwise end it.
func quoted(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(path) + `"`
}

// splitNul splits the output of a git command that was given -z.
func splitNul(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}
