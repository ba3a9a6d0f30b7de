package server

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/loop"
)

type landRequest struct {
	Merge event.MergeMode `json:"merge"`
}

// landingModes returns the ways in which a request may land a run. The operator's merge setting says how far changes may go, and
// with none they stay on their branches. The server never changes a run's files in the checkout, and a cluster's run has pushed its branch.
func (s *Server) landingModes(r event.Receipt) []event.MergeMode {
	switch mode := s.Settings.Loop.Merge; {
	case mode == event.MergeNone, r.Worktree == nil, s.Cluster != nil:
		return []event.MergeMode{}
	case mode == event.MergePRAuto:
		return []event.MergeMode{event.MergePR, mode}
	default:
		return []event.MergeMode{mode}
	}
}

// landRun does what tenon land does, and answers with the loop that lands the run.
func (s *Server) landRun(w http.ResponseWriter, r *http.Request, id string) error {
	var body landRequest
	if err := readOptionalBody(w, r, &body); err != nil {
		return err
	}
	receipt, err := s.receipt(id)
	if err != nil {
		return err
	}
	modes := s.landingModes(receipt)
	if len(modes) == 0 {
		return refuse(http.StatusForbidden, "not_allowed", "this server does not land run %[1]s; take its change with tenon land %[1]s", id)
	}
	mode := cmp.Or(body.Merge, modes[0])
	if !slices.Contains(modes, mode) {
		return badField("merge", "this server lands a run only by %v", modes)
	}
	return s.startLoopOnce(w, r, body, func() (*loop.Loop, error) {
		work, options, err := s.Host.WorkOfRun(id)
		if err != nil {
			return nil, err
		}
		if options.Settings, err = options.Settings.With(map[string]string{"merge": string(mode)}); err != nil {
			return nil, err
		}
		return s.Host.StartLoop(context.WithoutCancel(r.Context()), work, options)
	})
}
