package git

import (
	"context"
	"fmt"
	"strings"
)

// The modes, as git prints them, of the entries of a tree that are neither files nor folders.
const (
	LinkMode      = "120000"
	SubmoduleMode = "160000"
)

// Optional is Run for a question that git answers with exit code 1 when there is no such thing. It then returns "".
func (r Runner) Optional(ctx context.Context, args ...string) (string, error) {
	out, err := r.Run(ctx, args...)
	if ExitCode(err) == 1 {
		return "", nil
	}
	return out, err
}

// List runs a command that is given -z, and returns the fields of its output.
func (r Runner) List(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.Output(ctx, args...)
	if err != nil {
		return nil, err
	}
	return SplitNul(out), nil
}

// CommitOf returns the id of the commit that a revision names, or "" if there is none.
func (r Runner) CommitOf(ctx context.Context, revision string) (string, error) {
	return r.Optional(ctx, "rev-parse", "--quiet", "--verify", revision+"^{commit}")
}

// TreeOf returns the id of a commit's tree. For the commit "" that is the empty tree.
func (r Runner) TreeOf(ctx context.Context, commit string) (string, error) {
	if commit == "" {
		return r.Run(ctx, "hash-object", "-t", "tree", "--stdin")
	}
	return r.Run(ctx, "rev-parse", commit+"^{tree}")
}

// Change is a path whose entry differs between two trees. On the side that lacks it, the mode and the id are all zeros.
type Change struct {
	Path             string
	OldMode, NewMode string
	OldID, NewID     string
	// Status is git's letter for the change, such as "M" for a modified file.
	Status string
}

// Changes lists the files and submodules that differ between two trees or commits. A rename is a removal and an addition.
func (r Runner) Changes(ctx context.Context, from, to string) ([]Change, error) {
	fields, err := r.List(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", from, to, "--")
	if err != nil {
		return nil, err
	}
	var changes []Change
	for ; len(fields) >= 2; fields = fields[2:] {
		// Each change is ":OLD-MODE NEW-MODE OLD-ID NEW-ID STATUS", and then the path.
		words := strings.Fields(strings.TrimPrefix(fields[0], ":"))
		if len(words) != 5 {
			return nil, fmt.Errorf("git printed %q", fields[0])
		}
		changes = append(changes, Change{Path: fields[1], OldMode: words[0], NewMode: words[1], OldID: words[2], NewID: words[3], Status: words[4]})
	}
	return changes, nil
}

// SplitNul splits the output of a command that was given -z into its fields.
func SplitNul(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

// QuotePath puts a path in the form that git takes where a newline or a colon would otherwise end it.
func QuotePath(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(path) + `"`
}
