package forgetest

import (
	"net/http"
	"strconv"
	"strings"
)

// queueEntry is a pull request's last stay in the merge queue.
type queueEntry struct {
	head   string
	queued bool
	// removal is the reason why it left unmerged.
	removal string
	entries int
}

// Enqueued counts how often a pull request was put in the merge queue.
func (s *Server) Enqueued(number int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.items[number-1].queue.entries
}

// RunQueue squashes the pull requests in the merge queue onto their bases, and removes those that conflict.
func (s *Server) RunQueue() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, it := range s.items {
		if it.queue.queued {
			tips := s.sync()
			it.queue.queued = false
			if s.land(it, tips[it.Base], "squash", "").status != http.StatusOK {
				it.queue.removal = "merge conflict"
			}
		}
	}
}

// Dequeue removes a pull request from the merge queue, as failed checks would.
func (s *Server) Dequeue(number int, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items[number-1].queue.queued = false
	s.items[number-1].queue.removal = reason
}

func (s *Server) hasQueue(branch string) bool {
	return s.rules[branch].MergeQueue || s.settings.MergeQueue && branch == s.defaultBranch
}

func (s *Server) enqueue(args arguments) reply {
	const field = "enqueuePullRequest"
	tips := s.sync()
	number, _ := strconv.Atoi(strings.TrimPrefix(args.ID, "node"))
	it := s.item(number)
	switch {
	case it == nil || it.Head == "":
		return graphFailure(field, "NOT_FOUND", "Could not resolve to a node with the global id of "+args.ID)
	case s.settings.ReadOnly || s.settings.NoScopes:
		return graphFailure(field, "FORBIDDEN", "Resource not accessible by personal access token")
	case !s.hasQueue(it.Base):
		return graphFailure(field, "UNPROCESSABLE", "No merge queue found for branch "+it.Base)
	case it.queue.queued:
		return graphFailure(field, "UNPROCESSABLE", "Pull request is already in the queue")
	case it.State != "open" || it.HeadSHA != args.Head:
		return graphFailure(field, "UNPROCESSABLE", "Pull request is closed, or its head is not the expected one")
	}
	if state, message := s.mergeState(it, tips[it.Base]); state != "clean" {
		return graphFailure(field, "UNPROCESSABLE", "Pull request "+message)
	}
	it.queue = queueEntry{head: it.HeadSHA, queued: true, entries: it.queue.entries + 1}
	return ok(object{"data": object{field: object{"mergeQueueEntry": object{"id": "entry"}}}})
}

func (it *item) queueState() object {
	last := object{"__typename": "PullRequestCommit"}
	if it.queue.removal != "" && it.queue.head == it.HeadSHA {
		last = object{"__typename": "RemovedFromMergeQueueEvent", "reason": it.queue.removal}
	}
	return object{"merged": it.Merged, "isInMergeQueue": it.queue.queued, "timelineItems": object{"nodes": []object{last}}}
}
