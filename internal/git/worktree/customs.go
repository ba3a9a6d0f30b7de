package worktree

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git"
	"github.com/tenon/tenon/internal/git/subject"
)

// This file reads what shows how a repository's people work, and prints its changes.

// SubjectStyle learns the style of the commits that lead to a tip, without those of bots and of tenon. A history that cannot be
// read has none.
func (p *Repository) SubjectStyle(ctx context.Context, tip string) subject.Style {
	if tip == "" {
		return subject.Style{}
	}
	// Each commit is an empty field, its author and subject, and then its files.
	fields, _ := p.git().WithEnv("GIT_NO_LAZY_FETCH=1").Output(ctx, "log", "-z", "--max-count=300", "--no-merges", "--no-show-signature", "--no-renames",
		"--invert-grep", "--grep=^Tenon-Run: ", "--name-only", "--format=%x00%an%n%s", tip, "--")
	var history []subject.Commit
	for entry := range strings.SplitSeq(strings.TrimPrefix(fields, "\x00"), "\x00\x00") {
		head, files, _ := strings.Cut(entry, "\x00")
		if author, line, _ := strings.Cut(head, "\n"); !strings.HasSuffix(author, "[bot]") {
			history = append(history, subject.Commit{Subject: line, Files: git.SplitNul(strings.TrimPrefix(files, "\n"))})
		}
	}
	return subject.Learn(history)
}

// FromTop turns paths from a folder of the checkout into paths from its top.
func (p *Repository) FromTop(dir string, files []string) (fromTop []string) {
	folder, _ := filepath.Rel(p.r.Checkout, dir) // both are absolute
	for _, file := range files {
		fromTop = append(fromTop, filepath.ToSlash(filepath.Join(folder, file)))
	}
	return fromTop
}

// FilesIn lists what a commit has directly in those folders. "." is the top.
func (p *Repository) FilesIn(ctx context.Context, commit string, folders ...string) ([]string, error) {
	args := []string{"ls-tree", "-z", "--name-only", "--full-tree", commit, "--"}
	var all []string
	for _, folder := range folders {
		names, err := p.git().List(ctx, append(args, folder+"/")...)
		if err != nil {
			return nil, err
		}
		all = append(all, names...)
	}
	return all, nil
}

// FileAt returns a file as a commit has it.
func (p *Repository) FileAt(ctx context.Context, commit, path string) (string, error) {
	return p.git().Output(ctx, "cat-file", "blob", commit+":"+path)
}

// WritePatch writes the change between two commits, or with stat a line for each file.
func (p *Repository) WritePatch(ctx context.Context, patch event.Patch, stat bool, w io.Writer) error {
	form := "--binary"
	if stat {
		form = "--stat"
	}
	return p.git().Stream(ctx, w, "diff-tree", "-r", "--find-renames", form, patch.From, patch.To)
}
