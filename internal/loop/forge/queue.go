package forge

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"
)

// ErrQueued says that a pull request is in the merge queue. Pull shows later whether it was merged or removed.
var ErrQueued = errors.New("it is in the merge queue")

const queueQuery = `query QueueState($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      merged isInMergeQueue
      timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT, PULL_REQUEST_COMMIT, HEAD_REF_FORCE_PUSHED_EVENT]) {
        nodes { __typename ... on RemovedFromMergeQueueEvent { reason } }
      }
    }
  }
}`

const enqueueMutation = `mutation Enqueue($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { mergeQueueEntry { id } }
}`

type queueState struct {
	// queued also holds for one that the queue has merged since the caller saw it open, lest it pass for removed.
	queued bool
	// removal is set if the queue has removed it since its last commit.
	removal *Refusal
}

func (c *Client) queueStateOf(ctx context.Context, number int) (queueState, error) {
	var data struct {
		Repository struct {
			PullRequest struct {
				Merged, IsInMergeQueue bool
				TimelineItems          struct {
					Nodes []struct {
						Type   string `json:"__typename"`
						Reason string
					}
				}
			}
		}
	}
	err := c.graphQL(ctx, queueQuery, c.about(number), &data)
	pull := data.Repository.PullRequest
	state := queueState{queued: pull.IsInMergeQueue || pull.Merged}
	for _, item := range pull.TimelineItems.Nodes {
		if item.Type == "RemovedFromMergeQueueEvent" {
			state.removal = &Refusal{Reason: strings.TrimSuffix("it was removed from the merge queue: "+item.Reason, ": ")}
		}
	}
	return state, err
}

// enqueue returns ErrQueued once the pull request is in the queue. A head that was removed is not put back, since
// it would fail again, or a person took it out.
func (c *Client) enqueue(ctx context.Context, p *github.PullRequest) error {
	state, err := c.queueStateOf(ctx, p.GetNumber())
	switch {
	case err != nil:
		return err
	case state.queued:
		return ErrQueued
	case state.removal != nil:
		return state.removal
	}
	err = c.graphQL(ctx, enqueueMutation, variables{"id": p.GetNodeID(), "head": p.GetHead().GetSHA()}, &struct{}{})
	if status(err) == http.StatusUnprocessableEntity {
		_, message := answer(err)
		return &Refusal{Reason: message}
	}
	if err != nil {
		return err
	}
	return ErrQueued
}
