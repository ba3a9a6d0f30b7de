package cli

import (
	"context"
	"errors"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/proof"
	"github.com/tenon/tenon/internal/report"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/sandbox"
)

// proofSite is a workspace whose checks can be run with no model.
type proofSite struct {
	workspace *workspace.Workspace
	settings  config.Settings
	guard     run.Guard
	prover    *proof.Prover
}

// openProofSite opens the working folder with the settings that it has now. The caller closes the workspace.
func (a *app) openProofSite(cmd *cobra.Command) (*proofSite, error) {
	dir, err := a.workDir()
	if err != nil {
		return nil, err
	}
	flags, _ := a.givenSettings(cmd, nil)
	settings, err := a.loadSettings(dir, flags)
	if err != nil {
		return nil, err
	}
	paths, err := config.Locate(a.getenv)
	if err != nil {
		return nil, err
	}
	ws, err := workspace.Open(cmd.Context(), dir, paths.State)
	if err != nil {
		return nil, err
	}
	site, err := a.newProofSite(cmd.Context(), ws, paths, settings, a.verifyProgress())
	if err != nil {
		ws.Close()
	}
	return site, err
}

// newProofSite keeps the providers' keys out of the checks' reach, as a run would.
func (a *app) newProofSite(ctx context.Context, ws *workspace.Workspace, paths config.Paths, settings config.Settings, progress func(string)) (*proofSite, error) {
	guard, err := a.verifyGuard(ctx, paths, &settings)
	if err != nil {
		return nil, err
	}
	prover := proof.New(proof.Options{
		Workspace: ws, Sandbox: guard.Confiner, Settings: settings, StateDir: paths.State, Mask: guard.Mask,
		Progress: func(step string) { progress(screen.Line(guard.Mask(step), 200)) },
	})
	return &proofSite{workspace: ws, settings: settings, guard: guard, prover: prover}, nil
}

// failure makes the prover's error, or the end of ctx, safe to print.
func (s *proofSite) failure(ctx context.Context, err error) error {
	if err := errors.Join(err, ctx.Err()); err != nil {
		return errors.New(report.Defuse(s.guard.Mask(err.Error())))
	}
	return nil
}

// verifyGuard finds the sandbox. Where there is none and the user opts out, it turns it off in the settings.
func (a *app) verifyGuard(ctx context.Context, paths config.Paths, settings *config.Settings) (run.Guard, error) {
	host := run.Host{Environ: environ(), Paths: paths}
	providers := provider.New(*settings, a.getenv)
	guard, err := run.NewGuard(ctx, host, *settings, providers)
	canAsk := runtime.GOOS == "windows" && screen.IsTerminal(a.stdin) && screen.IsTerminal(a.stderr)
	if errors.Is(err, sandbox.ErrUnavailable) && canAsk && optOut(a.stdin, a.stderr, paths.ConfigFile) {
		settings.Sandbox.Off = true
		return run.NewGuard(ctx, host, *settings, providers)
	}
	return guard, err
}
