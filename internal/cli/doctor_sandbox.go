package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/git"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/site"
)

// checkSandbox names the level that a run in dir would get, and warns of each thing that it leaves open. A setting for
// which that run would be refused is a failure.
func (a *app) checkSandbox(ctx context.Context, settings config.Settings, dir string) []diagnosis {
	machine, _ := a.host.Machine() // checkStore meets the same error, and reports it
	guard, err := site.NewGuard(ctx, machine, settings, provider.New(settings, a.getenv))
	if errors.Is(err, sandbox.ErrUnavailable) {
		return []diagnosis{sandboxWarning(err.Error())}
	}
	if err == nil && !settings.Worktree {
		err = tryInPlace(ctx, guard.Confiner, dir)
	}
	if err != nil {
		return []diagnosis{diagnose("sandbox", "", err)}
	}
	confiner := guard.Confiner
	if confiner.Kind() == sandbox.Off {
		return []diagnosis{sandboxWarning("off, so commands run with all your access to this machine")}
	}
	reach := map[string]string{"off": "no network", "packages": "only package registries", "on": "the whole network"}[settings.Sandbox.Network]
	level := "on: commands get limited access to your files, and reach " + reach + "; enforced by " + confiner.Kind()
	if reasons := confiner.PassedOver(); len(reasons) > 0 {
		level += " (" + strings.Join(reasons, "; ") + ")"
	}
	checks := []diagnosis{diagnose("sandbox", level, nil)}
	for _, gap := range confiner.Gaps() {
		checks = append(checks, sandboxWarning("not enforced: "+gap))
	}
	return checks
}

func sandboxWarning(detail string) diagnosis {
	return diagnosis{Name: "sandbox", OK: true, Warning: true, Detail: detail}
}

// tryInPlace opens and closes a sandbox on the checkout that dir is in, or on dir if it is in none.
func tryInPlace(ctx context.Context, confiner *sandbox.Confiner, dir string) error {
	if top, err := (git.Runner{Dir: dir, UserConfig: true}).Run(ctx, "rev-parse", "--show-toplevel"); err == nil {
		dir = top
	}
	if err := confiner.CheckCredentials(dir); err != nil {
		return err
	}
	box, err := confiner.Open(sandbox.Area{Root: dir})
	if err != nil {
		return err
	}
	return box.Close()
}
