package worktree

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

// revertsCommit is how git words a revert, with the whole id or a short one.
const revertsCommit = "This reverts commit "

// History maps each value of a trailer to the newest commit that has it.
type History struct {
	// Standing are in force. Reverted are those that a later commit, itself in force, takes back.
	Standing, Reverted map[string]string
}

// History reads the commits that lead to a tip, or those of a range.
func (p *Repository) History(ctx context.Context, tip, trailer string) (History, error) {
	commits, err := p.git().List(ctx, "log", "-z", "--topo-order", "--no-show-signature", "--grep=^"+trailer+": ", "--grep=^"+revertsCommit, "--format=%H%n%B", tip)
	h := History{Standing: map[string]string{}, Reverted: map[string]string{}}
	reverts := regexp.MustCompile("(?m)^" + revertsCommit + "([0-9a-f]{7,})")
	var undone []string
	for _, text := range commits {
		commit, message, _ := strings.Cut(text, "\n")
		into := h.Reverted
		isUndone := slices.ContainsFunc(undone, func(id string) bool { return strings.HasPrefix(commit, id) })
		if !isUndone {
			into = h.Standing
			for _, found := range reverts.FindAllStringSubmatch(message, -1) {
				undone = append(undone, found[1])
			}
		}
		for line := range strings.Lines(message) {
			if value, ok := strings.CutPrefix(strings.TrimSpace(line), trailer+": "); ok && into[value] == "" {
				into[value] = commit
			}
		}
	}
	return h, err
}

// Revert returns a commit on top of onto that takes another back, or a *ConflictError. No branch holds it.
func (p *Repository) Revert(ctx context.Context, commit, onto, why string) (string, error) {
	parent, err := p.Parent(ctx, commit)
	if err != nil {
		return "", err
	}
	tree, err := p.applyToTree(ctx, event.Patch{From: commit, To: parent}, onto)
	if err != nil {
		return "", err
	}
	subject, err := p.git().Run(ctx, "log", "-1", "--no-show-signature", "--format=%s", commit)
	if err != nil {
		return "", err
	}
	return p.r.writeCommit(ctx, tree, fmt.Sprintf("Revert \"%s\"\n\n%s%s.\n\n%s", subject, revertsCommit, commit, why), onto)
}

// LatestTag returns the nearest tag that a commit descends from, or "".
func (p *Repository) LatestTag(ctx context.Context, commit string) string {
	tag, _ := p.git().Run(ctx, "describe", "--tags", "--abbrev=0", commit) // it fails when there is none
	return tag
}

// Tagged returns the commit that a tag names, or "" if there is no such tag.
func (p *Repository) Tagged(ctx context.Context, tag string) (string, error) {
	if _, err := p.git().Run(ctx, "check-ref-format", "refs/tags/"+tag); err != nil || strings.HasPrefix(tag, "-") {
		return "", fmt.Errorf("%q cannot name a tag; write one such as v1.2.0", tag)
	}
	return p.git().CommitOf(ctx, "refs/tags/"+tag)
}

// Tag gives a commit an annotated tag, which is signed if the user's configuration says so. It never moves a tag that
// exists.
func (p *Repository) Tag(ctx context.Context, tag, commit, message string) error {
	if at, err := p.Tagged(ctx, tag); err != nil || at == commit {
		return err
	}
	g, err := p.r.withoutPinentry(ctx, p.git())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, signTimeout)
	defer cancel()
	_, err = g.WithInput(message).Run(ctx, "tag", "--annotate", "--file=-", tag, commit)
	return err
}

// Untag removes a tag.
func (p *Repository) Untag(ctx context.Context, tag string) error {
	_, err := p.git().Run(ctx, "update-ref", "-d", "refs/tags/"+tag)
	return err
}
