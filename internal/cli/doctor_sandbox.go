package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/sandbox"
)

// checkSandbox names the level that a run in dir would get, and what it leaves open. A limit that it refuses is a failure.
func (a *app) checkSandbox(ctx context.Context, paths config.Paths, settings config.Sandbox, dir string) diagnosis {
	var environ []string
	for _, name := range []string{sandbox.LevelVariable, "HOME", "TMPDIR"} {
		environ = append(environ, name+"="+a.getenv(name))
	}
	confiner, err := sandbox.Plan(ctx, sandbox.Options{Settings: settings, Environ: environ, Paths: paths})
	if errors.Is(err, sandbox.ErrUnavailable) {
		return diagnosis{Name: "sandbox", OK: true, Warning: true, Detail: err.Error()}
	}
	if err != nil {
		return diagnose("sandbox", "", err)
	}
	if confiner.Kind() == sandbox.Off {
		return diagnosis{Name: "sandbox", OK: true, Warning: true, Detail: "off, so commands run unconfined"}
	}
	box, err := confiner.Open(sandbox.Area{Root: dir})
	if err == nil {
		err = box.Close()
	}
	gaps := confiner.Gaps()
	if err != nil || len(gaps) == 0 {
		return diagnose("sandbox", confiner.Kind(), err)
	}
	return diagnosis{Name: "sandbox", OK: true, Warning: true, Detail: confiner.Kind() + "; not enforced: " + strings.Join(gaps, " ")}
}
