package acp

import (
	"cmp"
	"context"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/report/prose"
)

const pageSize = 100

// ListSessions lists the runs that can be loaded, those from a terminal too.
func (a *agent) ListSessions(_ context.Context, req sdk.ListSessionsRequest) (page sdk.ListSessionsResponse, err error) {
	query := store.Query{Before: *cmp.Or(req.Cursor, new(string)), Limit: pageSize}
	if req.Cwd != nil {
		if query.Dir, err = resolveFolder(*req.Cwd); err != nil {
			return page, err
		}
	}
	ids, err := a.Host.Runtime.Store.List(query)
	if err != nil {
		return page, asRequestError(err)
	}
	page.Sessions = []sdk.SessionInfo{}
	if len(ids) == pageSize {
		page.NextCursor = &ids[pageSize-1]
	}
	for _, id := range ids {
		r, err := a.Host.Runtime.Store.Receipt(id)
		if err != nil {
			return page, asRequestError(err)
		}
		dir := r.Dir
		if r.Worktree != nil {
			dir = r.Worktree.Origin
		}
		isFirstRun := !strings.Contains(id, "-") // see session.runID
		inFolder := query.Dir == "" || dir == query.Dir
		if isFirstRun && r.Loop == "" && inFolder {
			page.Sessions = append(page.Sessions, sdk.SessionInfo{
				SessionId: sdk.SessionId(id), Cwd: *cmp.Or(req.Cwd, &dir), Title: new(prose.Line(r.Task, 80)), UpdatedAt: new(r.Updated.Format(time.RFC3339)),
			})
		}
	}
	return page, nil
}
