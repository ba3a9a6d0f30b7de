package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// MergeByHand rebase-merges an open pull request past any protection, and returns the base's new tip.
func (s *Server) MergeByHand(number int) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	tips := s.sync()
	it := s.items[number-1]
	if it.State != "open" {
		s.t.Errorf("forgetest: #%d is not open", number)
	} else if answer := s.land(it, tips[it.Base], "rebase", ""); answer.status != http.StatusOK {
		s.t.Errorf("forgetest: merge #%d: %v", number, answer.body)
	}
	return it.MergeSHA
}

func (s *Server) mergePull(r *http.Request, it *item) reply {
	tips := s.sync()
	var in struct {
		SHA     string
		Method  string `json:"merge_method"`
		Title   string `json:"commit_title"`
		Message string `json:"commit_message"`
	}
	switch {
	case !decode(r, &in):
		return badJSON()
	case it.State != "open":
		return refuse(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	case in.SHA != "" && in.SHA != it.HeadSHA:
		return refuse(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	}
	method := cmp.Or(in.Method, "merge")
	if message := s.methodRefusal(it.Base, method); message != "" {
		return refuse(http.StatusMethodNotAllowed, message)
	}
	state, message := s.mergeState(it, tips[it.Base])
	isBlocked := state != "clean" && !s.settings.Admin
	if state == "dirty" || state == "draft" || isBlocked {
		return refuse(http.StatusMethodNotAllowed, message)
	}
	return s.land(it, tips[it.Base], method, strings.TrimSpace(in.Title+"\n\n"+in.Message))
}

func (s *Server) land(it *item, base, method, message string) reply {
	message = cmp.Or(message, fmt.Sprintf("%s (#%d)", it.Title, it.Number))
	var tip string
	switch tree := s.compare(base, it.HeadSHA).tree; {
	case tree == "":
		return refuse(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	case method == "squash":
		tip = s.commitTree(it.author, tree, "-m", message, "-p", base)
	case method == "merge":
		tip = s.commitTree(it.author, tree, "-m", message, "-p", base, "-p", it.HeadSHA)
	default:
		var rebased bool
		if tip, rebased = s.rebase(it.HeadSHA, base); !rebased {
			return refuse(http.StatusMethodNotAllowed, "This branch can't be rebased")
		}
	}
	if !s.succeeds("update-ref", "--create-reflog", "refs/heads/"+it.Base, tip, base) {
		return refuse(http.StatusMethodNotAllowed, "Base branch was modified. Review and try the merge again.")
	}
	it.State = "closed"
	it.Merged = true
	it.MergeSHA = tip
	it.Method = method
	if it.Base == s.defaultBranch {
		s.closeNamedIssues(it.Body)
	}
	return ok(object{"sha": tip, "merged": true, "message": "Pull Request successfully merged"})
}

var (
	closingKeyword = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(?:#|` + Owner + `/` + Name + `#|` + webURL + `/issues/)(\d+)`)
	codeBlock      = regexp.MustCompile("(?ms)^```.*?^```")
)

func (s *Server) closeNamedIssues(body string) {
	for _, m := range closingKeyword.FindAllStringSubmatch(codeBlock.ReplaceAllString(body, ""), -1) {
		number, _ := strconv.Atoi(m[1])
		if issue := s.item(number); issue != nil {
			issue.State = "closed"
		}
	}
}

// refuseNewRef answers the one request to make a branch that tenon sends: a trial of its access, with no real commit.
func refuseNewRef(*http.Request) reply {
	return refuse(http.StatusUnprocessableEntity, "Object does not exist")
}

func (s *Server) deleteBranch(r *http.Request) reply {
	name := strings.TrimPrefix(r.PathValue("ref"), "heads/")
	_, protected := s.rules[name]
	switch {
	case s.sync()[name] == "":
		return refuse(http.StatusUnprocessableEntity, "Reference does not exist")
	case name == s.defaultBranch:
		return refuse(http.StatusUnprocessableEntity, "Cannot delete the default branch")
	case protected:
		return refuse(http.StatusUnprocessableEntity, "Cannot delete this protected branch")
	}
	s.must("update-ref", "-d", "refs/heads/"+name)
	s.sync()
	return reply{status: http.StatusNoContent}
}
