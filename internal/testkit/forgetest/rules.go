package forgetest

import (
	"fmt"
	"net/http"
	"slices"
)

// Protection holds the rules of a branch. They bind merges and deletion through the API, not pushes.
type Protection struct {
	// Reviews is how many approvals by writers are required. With any, a request for changes blocks too.
	Reviews int
	// Checks must have succeeded on the head, by the latest answer of the function given to SetCI.
	Checks []string
	// UpToDate requires the head to contain the base.
	UpToDate bool
	// Signatures rules out rebase merges, and Linear rules out merge commits.
	Signatures, Linear bool
	// MergeQueue makes pull requests go through a queue, which moves only with RunQueue.
	MergeQueue bool
	// Ruleset shows the rules as a ruleset, not as classic protection. Only a ruleset can limit Methods.
	Ruleset bool
	Methods []string
}

// Protect sets the rules of a branch.
func (s *Server) Protect(branch string, p Protection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules[branch] = p
}

// allows reports whether the repository's settings allow a merge method.
func (set Settings) allows(method string) bool {
	switch method {
	case "rebase":
		return !set.NoRebaseMerge && !set.SquashOnly
	case "squash":
		return !set.NoSquashMerge
	}
	return !set.NoMergeCommit && !set.SquashOnly
}

// methodRefusal gives the message with which a merge by the method is refused, or "".
func (s *Server) methodRefusal(branch, method string) string {
	rules := s.rules[branch]
	switch {
	case s.hasQueue(branch):
		return "Changes must be made through the merge queue"
	case !s.settings.allows(method), rules.Methods != nil && !slices.Contains(rules.Methods, method), rules.Linear && method == "merge":
		return map[string]string{"rebase": "Rebase merges", "squash": "Squash merges", "merge": "Merge commits"}[method] + " are not allowed on this repository."
	case rules.Signatures && method == "rebase":
		return "Base branch requires signed commits. Rebase merges cannot be automatically signed by GitHub"
	}
	return ""
}

// mergeState gives "mergeable_state", and the message with which a merge is refused.
func (s *Server) mergeState(it *item, base string) (state, message string) {
	rules := s.rules[it.Base]
	fit := s.compare(base, it.HeadSHA)
	approvals, objections := s.verdicts(it.Number)
	switch {
	case fit.tree == "":
		return "dirty", "Pull Request is not mergeable"
	case it.Draft:
		return "draft", "Pull Request is still a draft"
	case fit.behind && rules.UpToDate:
		return "behind", "Head branch is not up to date with the base branch."
	case rules.Reviews > approvals, rules.Reviews > 0 && objections > 0:
		return "blocked", fmt.Sprintf("At least %d approving review is required by reviewers with write access.", rules.Reviews)
	}
	for _, name := range rules.Checks {
		if !s.passed(it.HeadSHA, name) {
			return "blocked", fmt.Sprintf("Required status check %q is expected.", name)
		}
	}
	return "clean", ""
}

func (s *Server) passed(sha, name string) bool {
	for _, c := range slices.Backward(s.checksOf(sha, false)) {
		if c.Name == name {
			return c.Result == "success" || c.Result == "neutral" || c.Result == "skipped"
		}
	}
	return false
}

func (s *Server) mergeSettings(branch string) object {
	fields := object{
		"rebaseMergeAllowed": s.settings.allows("rebase"), "squashMergeAllowed": s.settings.allows("squash"),
		"mergeCommitAllowed": s.settings.allows("merge"), "mergeQueue": nil, "ref": nil,
	}
	if s.hasQueue(branch) {
		fields["mergeQueue"] = object{"id": "queue"}
	}
	ref := object{"refUpdateRule": nil}
	// Classic protection is not shown to those whom it does not bind.
	if rules, protected := s.rules[branch]; protected && !rules.Ruleset && !s.settings.Admin {
		ref["refUpdateRule"] = object{"requiresSignatures": rules.Signatures, "requiresLinearHistory": rules.Linear}
	}
	if s.branches()[branch] != "" {
		fields["ref"] = ref
	}
	return fields
}

func (s *Server) listRules(r *http.Request) reply {
	rules := s.rules[r.PathValue("branch")]
	if !rules.Ruleset {
		return paged(r, nil, "", nil)
	}
	parameters := with(object{"required_approving_review_count": rules.Reviews}, false,
		"dismiss_stale_reviews_on_push require_code_owner_review require_last_push_approval required_review_thread_resolution")
	if rules.Methods != nil {
		parameters["allowed_merge_methods"] = rules.Methods
	}
	list := []object{{"type": "deletion"}, {"type": "pull_request", "parameters": parameters}}
	if rules.Signatures {
		list = append(list, object{"type": "required_signatures"})
	}
	if rules.Linear {
		list = append(list, object{"type": "required_linear_history"})
	}
	return paged(r, list, "", nil)
}
