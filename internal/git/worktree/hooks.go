package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/scratch/deps"
	"github.com/tenon/tenon/internal/sandbox/gitview"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

const (
	hookTimeout = 30 * time.Minute
	// maxHookOutput is how much of the end of a hook's output is kept.
	maxHookOutput = 32 << 10
	sha1Digits    = 40
)

// ErrHookChanged means that a hook changed the worktree's files, so that what was checked is not what would be committed.
var ErrHookChanged = errors.New("a hook changed files")

// HookError is a hook's refusal of a commit or a push.
type HookError struct {
	// Hook is the name, such as "pre-commit".
	Hook     string
	Output   string
	ExitCode int
}

func (e *HookError) Error() string {
	what := "commit"
	if e.Hook == "pre-push" {
		what = "push"
	}
	return strings.TrimSpace(fmt.Sprintf("the %s hook refused the %s (exit code %d)\n%s", e.Hook, what, e.ExitCode, e.Output))
}

// hooks runs the user's hooks for one commit.
type hooks struct {
	*record
	stage *stage
	shell *proc.Shell
	tree  event.Worktree
	// staged is the git tree that is to be committed.
	staged string
	// before is the tree of that commit's parent. It is empty for a push.
	before string
}

// run runs the hooks of a commit in git's order, and returns the message as they leave it.
func (h *hooks) run(ctx context.Context, message string) (string, error) {
	defer os.RemoveAll(h.templateDir())
	for _, hook := range []struct{ name, args string }{
		{"pre-commit", ""}, {"prepare-commit-msg", messageFile + " message"}, {"commit-msg", messageFile},
	} {
		program, err := h.find(ctx, hook.name)
		if err == nil && program != "" {
			message, err = h.runOne(ctx, hook.name, quoteProgram(program)+" "+hook.args, message)
		}
		if err != nil {
			return "", err
		}
	}
	return message, nil
}

// find returns the hook that git would run in the user's checkout, or "". So a hook that is ignored, as husky's are, or
// that the run deleted or edited, still counts. The worktree's copy of an untouched one is preferred, since a hook may
// find the project from its own path.
func (h *hooks) find(ctx context.Context, name string) (string, error) {
	g := h.inUsersFolder()
	g.RealHooksPath = true
	dir, err := g.Optional(ctx, "config", "--type=path", "core.hooksPath")
	if err != nil {
		return "", err
	}
	dir = cmp.Or(dir, filepath.Join(h.CommonDir, "hooks"))
	users := filepath.Join(absolute(h.Checkout, dir), name)
	if !isProgram(users) {
		return "", nil
	}
	if filepath.IsLocal(dir) && h.isUntouched(ctx, dir, name) {
		return filepath.Join(h.Path, dir, name), nil
	}
	return users, nil
}

// isUntouched reports whether the worktree has a committed copy of a hook, in a folder that the run has not changed.
func (h *hooks) isUntouched(ctx context.Context, dir, name string) bool {
	if h.tree.Base == "" {
		return false
	}
	g := h.checkout().WithEnv("GIT_LITERAL_PATHSPECS=1")
	listed, _ := g.Run(ctx, "ls-tree", h.staged, "--", filepath.Join(dir, name))
	_, err := g.Run(ctx, "diff-tree", "-r", "--quiet", h.tree.Base, h.staged, "--", dir) // it fails if anything differs
	return listed != "" && err == nil && isProgram(filepath.Join(h.Path, dir, name))
}

func quoteProgram(file string) string { return deps.ShellQuote(filepath.ToSlash(file)) }

func isProgram(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows")
}

const messageFile = `"$GIT_DIR/COMMIT_EDITMSG"`

// hookScript runs a hook on a throwaway git directory, in which it may add, stash and lock as under "git commit" while
// the real one is read-only. It borrows the objects that git finds in the sandbox, which lack hidden files. The hook's output goes to stderr, and the message to stdout.
const hookScript = `private=$(mktemp -d) || exit
trap 'rm -rf "$private"' EXIT
cp -Rp %s "$private/git" || exit
if objects=$(git rev-parse --git-path objects 2>/dev/null) && [ "$objects" != "${objects#/}" ]; then
	printf '%%s\n' "$objects" > "$private/git/objects/info/alternates"
fi
unset GIT_COMMON_DIR GIT_OBJECT_DIRECTORY
export GIT_DIR="$private/git" GIT_INDEX_FILE="$private/git/index" GIT_EDITOR=:
%s >&2 || exit
cat ` + messageFile

// runOne runs one hook through the shell, and returns the message as the hook leaves it.
func (h *hooks) runOne(ctx context.Context, name, command, message string) (string, error) {
	if h.shell == nil {
		return "", fmt.Errorf("the %s hook needs a shell to run in", name)
	}
	if err := h.writeGitTemplate(ctx, message); err != nil {
		return "", fmt.Errorf("prepare for the %s hook: %w", name, err)
	}
	var edited strings.Builder
	var output tailWriter
	exit, err := h.shell.Run(ctx, proc.Command{
		Script: fmt.Sprintf(hookScript, deps.ShellQuote(filepath.ToSlash(h.templateDir())), command),
		Dir:    h.Path, Timeout: hookTimeout, Stdout: &edited, Stderr: &output,
	})
	if err != nil {
		return "", fmt.Errorf("run the %s hook: %w", name, err)
	}
	after, err := h.writeTree(ctx, h.stage)
	switch {
	case err != nil:
		return "", err
	case after != h.staged: // even if it refused, as formatters do when they have mended something
		changed, _ := h.checkout().List(ctx, "diff-tree", "-r", "-z", "--name-only", h.staged, after)
		return "", fmt.Errorf("%w: %s changed %s", ErrHookChanged, name, firstFew(changed))
	case exit.TimedOut:
		return "", &HookError{name, output.String() + "\nIt was stopped after " + hookTimeout.String() + ".", exit.Code}
	case exit.Code != 0:
		return "", &HookError{name, output.String(), exit.Code}
	}
	return edited.String(), nil
}

func (h *hooks) templateDir() string { return filepath.Join(h.ownDir(), "hooks-git") }

// writeGitTemplate writes the git directory that hookScript copies. It has the repository's refs and configuration and
// the staged index, and reads the repository's objects as alternates.
func (h *hooks) writeGitTemplate(ctx context.Context, message string) error {
	refs, err := h.checkout().Run(ctx, "for-each-ref", "--format=%(objectname) %(refname)")
	if err != nil {
		return err
	}
	if refs != "" {
		refs += "\n"
	}
	quoted := func(file string) string { return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(file) + `"` }
	usersConfig, err := gitview.CleanConfig(h.CommonDir) // the sandbox hides the real one if it holds a login
	if err != nil {
		return err
	}
	config := "[include]\n\tpath = users-config\n[core]\n\trepositoryformatversion = 1\n\tbare = false\n\tfsmonitor = false\n\tworktree = " + quoted(h.Path) + "\n"
	if len(h.staged) > sha1Digits {
		config += "[extensions]\n\tobjectFormat = sha256\n"
	}
	entries := []deps.Entry{{Path: "refs"}, {Path: "info"}, {Path: "objects"}, {Path: "objects/info"}}
	for name, text := range map[string]string{
		"HEAD": "ref: refs/heads/" + h.tree.Branch + "\n", "config": config, "packed-refs": refs,
		"users-config":            gitview.WithAbsoluteIncludes(usersConfig, h.CommonDir),
		"objects/info/alternates": filepath.Join(h.CommonDir, "objects") + "\n", "COMMIT_EDITMSG": strings.TrimRight(message, "\n") + "\n",
	} {
		entries = append(entries, deps.Entry{Path: name, Kind: deps.Text, Value: text, Mode: 0o644})
	}
	for name, source := range map[string]string{
		"index": h.stage.index, "shallow": filepath.Join(h.CommonDir, "shallow"), "info/exclude": filepath.Join(h.CommonDir, "info", "exclude"),
	} {
		if data, err := os.ReadFile(source); err == nil {
			entries = append(entries, deps.Entry{Path: name, Kind: deps.Text, Value: string(data), Mode: 0o644})
		}
	}
	if err := errors.Join(os.RemoveAll(h.templateDir()), os.MkdirAll(h.templateDir(), 0o755)); err != nil {
		return err
	}
	if err := createAll(ctx, h.templateDir(), entries); err != nil || h.before == "" {
		return err
	}
	return h.packStaged(ctx)
}

// packStaged gives the template the objects that the commit adds, which the sandbox may not have.
func (h *hooks) packStaged(ctx context.Context) error {
	objects := filepath.Join(h.templateDir(), "objects")
	if err := os.Mkdir(filepath.Join(objects, "pack"), 0o755); err != nil {
		return err
	}
	g := h.checkout().WithEnv("GIT_OBJECT_DIRECTORY=" + objects).WithInput(h.staged + "\n^" + h.before + "\n")
	_, err := g.Run(ctx, "pack-objects", "--quiet", "--revs", "--no-sparse", "--window=0", filepath.Join(objects, "pack", "pack"))
	return err
}
