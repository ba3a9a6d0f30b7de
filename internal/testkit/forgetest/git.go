package forgetest

import (
	"context"
	"path/filepath"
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
