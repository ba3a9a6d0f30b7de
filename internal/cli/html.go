package cli

import (
	"context"
	"errors"

	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/run/stored"
	"github.com/tenon/tenon/internal/serve/web"
)

// showHTML prints the web page's view of a run as one file. If the run's change cannot be read, the page has no diff.
func (a *app) showHTML(ctx context.Context, s *store.Store, id string) (err error) {
	if a.json {
		return errors.New("--html and --json are two formats; pass one of them")
	}
	var saved web.Saved
	if saved.Receipt, err = s.Receipt(id); err != nil {
		return err
	}
	if saved.Events, err = s.Events(id); err != nil {
		return err
	}
	if saved.Outline, err = stored.ReadOutline(s, id); err != nil {
		return err
	}
	change, err := stored.ReadChange(ctx, s, id)
	if err != nil {
		saved.ChangeError = "the change could not be read when this file was made"
		a.tell("tenon: warning: the page has no diff: %v", err)
	}
	saved.Change = change.WithoutSecrets(ctx, saved.Receipt, s.Dir, environ())
	return saved.WriteHTML(a.stdout)
}
