package host

import (
	"context"
	"errors"
	"slices"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/proof"
	"github.com/tenon/tenon/internal/report"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/site"
)

// longestStep is how much of a proof's progress is shown on a line.
const longestStep = 200

// Checks runs a folder's checks with no model. The providers' keys are kept from them, as in a run. They get the
// project's other secret variables, whose values are masked.
type Checks struct {
	*site.Site
	Settings config.Settings
	host     *Host
}

// OpenChecks opens the working folder with the settings that it has now. Progress is told what is running, from any goroutine.
func (h *Host) OpenChecks(ctx context.Context, progress func(step string)) (*Checks, error) {
	settings, dir, err := h.FolderSettings()
	if err != nil {
		return nil, err
	}
	return h.OpenChecksAt(ctx, site.Place{Dir: dir}, settings, progress)
}

// OpenChecksAsInRun is OpenChecks with the secret variables withheld, to show what a run's checks would do.
func (h *Host) OpenChecksAsInRun(ctx context.Context, progress func(step string)) (*Checks, error) {
	settings, dir, err := h.FolderSettings()
	if err != nil {
		return nil, err
	}
	return h.openChecks(ctx, site.Place{Dir: dir}, settings, progress)
}

// OpenChecksAt is OpenChecks for a caller that has the place and the settings already.
func (h *Host) OpenChecksAt(ctx context.Context, place site.Place, settings config.Settings, progress func(step string)) (*Checks, error) {
	settings.Sandbox.AllowEnv = append(slices.Clone(settings.Sandbox.AllowEnv), "*")
	return h.openChecks(ctx, place, settings, progress)
}

func (h *Host) openChecks(ctx context.Context, place site.Place, settings config.Settings, progress func(step string)) (*Checks, error) {
	machine, err := h.Machine()
	if err != nil {
		return nil, err
	}
	guard, err := h.Guard(ctx, &settings)
	if err != nil {
		return nil, err
	}
	s, err := site.Open(ctx, site.Spec{
		Machine:  machine,
		Guard:    guard,
		Settings: settings,
		Place:    place,
		Progress: func(step string) { progress(prose.Line(guard.Mask(step), longestStep)) },
	})
	if err != nil {
		return nil, err
	}
	return &Checks{Site: s, Settings: settings, host: h}, nil
}

// RunAll runs every check on the files as they are now.
func (c *Checks) RunAll(ctx context.Context) (runs []proof.TestRun, notes []string, err error) {
	tree, err := c.Files.Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	runs, notes, err = c.Prover.RunAll(ctx, tree)
	return runs, notes, c.printable(ctx, err)
}

// RunTests runs the picked tests on the files as they are now.
func (c *Checks) RunTests(ctx context.Context, pick proof.Picker) (runs []proof.TestRun, notes []string, err error) {
	tree, err := c.Files.Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	runs, notes, err = c.Prover.RunTests(ctx, tree, pick)
	return runs, notes, c.printable(ctx, err)
}

// printable makes the prover's error, or the end of ctx, safe to print.
func (c *Checks) printable(ctx context.Context, err error) error {
	if err := errors.Join(err, ctx.Err()); err != nil {
		return errors.New(report.Defuse(c.Guard.Mask(err.Error())))
	}
	return nil
}
