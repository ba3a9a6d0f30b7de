package forgetest

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/git"
)

// git runs in the bare repository, with none of the user's settings or hooks.
func (s *Server) git(args ...string) (string, error) {
	runner := git.Runner{Dir: s.bare, Env: []string{"GIT_COMMITTER_NAME=GitHub", "GIT_COMMITTER_EMAIL=noreply@github.com"}}
	out, err := runner.Output(context.Background(), args...)
	return strings.TrimSpace(out), err
}

func (s *Server) succeeds(args ...string) bool {
	_, err := s.git(args...)
	return err == nil
}

func (s *Server) must(args ...string) string {
	out, err := s.git(args...)
	if err != nil {
		s.t.Errorf("forgetest: git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

func (s *Server) branches() map[string]string {
	tips := map[string]string{}
	for line := range strings.Lines(s.must("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")) {
		name, sha, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[name] = sha
	}
	return tips
}

// fit is how a head relates to a base.
type fit struct {
	// tree is that of their merge, or empty if they conflict.
	tree    string
	behind  bool
	commits int
}

func (s *Server) compare(base, head string) fit {
	key := [2]string{base, head}
	f, known := s.fits[key]
	if known {
		return f
	}
	behind, ahead, _ := strings.Cut(s.must("rev-list", "--left-right", "--count", base+"..."+head), "\t")
	f.behind = behind != "0"
	f.commits, _ = strconv.Atoi(ahead)
	if tree, err := s.git("merge-tree", "--write-tree", base, head); err == nil {
		f.tree = tree
	}
	s.fits[key] = f
	return f
}

func (s *Server) commitTree(author, tree string, options ...string) string {
	identity := []string{"-c", "author.name=" + author, "-c", "author.email=" + author + "@users.noreply.github.com"}
	return s.must(slices.Concat(identity, []string{"commit-tree", tree}, options)...)
}

// rebase replays head on base. Like GitHub, it makes new commits even where it could fast-forward, and drops
// empty ones.
func (s *Server) rebase(head, base string) (tip string, rebased bool) {
	dir := filepath.Join(s.t.TempDir(), "rebase")
	s.must("worktree", "add", "--quiet", "--detach", dir, head)
	defer s.must("worktree", "remove", "--force", dir)
	if !s.succeeds("-C", dir, "rebase", "--force-rebase", "--no-keep-empty", base) {
		return "", false
	}
	return s.must("-C", dir, "rev-parse", "HEAD"), true
}
