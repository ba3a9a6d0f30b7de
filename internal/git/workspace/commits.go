package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxCommits is the most that Commits lists.
const MaxCommits = 1000

// Revision describes a commit. Parent is the id of its first parent, or "" if it has none.
type Revision struct{ ID, Parent, Subject string }

// Commits lists, oldest first, the commits of a range such as "v1.2..HEAD" along first parents. Revisions that are
// parted by spaces or commas stand for themselves alone, in the order given.
func (w *Workspace) Commits(ctx context.Context, selection string) (commits []Revision, err error) {
	parts := strings.FieldsFunc(selection, func(r rune) bool { return r == ',' || r == ' ' || r == '\n' })
	for _, part := range parts {
		found, err := w.commitsOf(ctx, part)
		if err != nil {
			return nil, err
		}
		commits = append(commits, found...)
		if len(commits) > MaxCommits {
			return nil, fmt.Errorf("%s holds more than %d commits; name fewer", selection, MaxCommits)
		}
	}
	if len(commits) == 0 {
		return nil, fmt.Errorf("%q holds no commit; name a range from the older to the newer, such as HEAD~5..HEAD", selection)
	}
	return commits, nil
}

func (w *Workspace) commitsOf(ctx context.Context, part string) (commits []Revision, err error) {
	from, to, isRange := strings.Cut(part, "..")
	args := []string{"rev-list", "--first-parent", "--no-commit-header", "--format=%H%x00%P%x00%s", "--max-count=1"}
	if !isRange {
		to = from
	}
	newest, err := w.Commit(ctx, cmp.Or(strings.TrimPrefix(to, "."), "HEAD"))
	if err != nil {
		return nil, err
	}
	if isRange {
		oldest, err := w.Commit(ctx, cmp.Or(from, "HEAD"))
		if err != nil {
			return nil, err
		}
		args = append(args, "--max-count="+strconv.Itoa(MaxCommits+1), "^"+oldest)
	}
	out, err := userGit(w.Root).Output(ctx, append(args, newest, "--")...)
	for line := range strings.Lines(out) {
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), "\x00"); len(fields) == 3 {
			parent, _, _ := strings.Cut(fields[1], " ")
			commits = append(commits, Revision{ID: fields[0], Parent: parent, Subject: fields[2]})
		}
	}
	slices.Reverse(commits)
	if len(commits) > 0 && commits[0].Parent == "" && isShallow(w.Root) {
		return nil, fmt.Errorf("%w: the parent of %.10s is not here. %s", ErrNoRevision, commits[0].ID, deepenAdvice)
	}
	return commits, err
}
