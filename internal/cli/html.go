package cli

import (
	"context"
	"errors"

	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/serve/web"
)

// showHTML prints the web page's view of a run as one file. If the run's change cannot be read, the page has no diff.
func (a *app) showHTML(ctx context.Context, s *store.Store, id string) error {
	if a.json {
		return errors.New("--html and --json are two formats; pass one of them")
	}
	saved, noDiff, err := web.Save(ctx, s, id, environ())
	if err != nil {
		return err
	}
	if noDiff != nil {
		a.tell("tenon: warning: the page has no diff: %v", noDiff)
	}
	return saved.WriteHTML(a.verbatim())
}
