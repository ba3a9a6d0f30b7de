package cli

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/sandbox/secret"
	"github.com/tenon/tenon/internal/tool/mcpclient"
)

// checkMCP starts each server as a run would, and names its tools.
func (a *app) checkMCP(ctx context.Context, paths config.Paths, settings config.Settings, dir string) (checks []diagnosis) {
	mask := secret.NewMasker(provider.New(settings, a.getenv).Secrets()...).With(settings.MCPSecrets(a.getenv)...).Mask
	servers := mcpclient.New(mcpclient.Options{Servers: settings.MCP, Getenv: a.getenv, Paths: paths, Workspace: dir, Version: version(), Mask: mask})
	defer servers.Close()
	for _, l := range servers.List(ctx, slices.Sorted(maps.Keys(settings.MCP)), nil) {
		if l.Error != "" {
			checks = append(checks, diagnose("mcp", "", errors.New(l.Server+": "+l.Error)))
			continue
		}
		var names []string
		for _, t := range l.Tools {
			names = append(names, t.Name)
		}
		detail := strings.TrimSuffix(l.Server+" has "+prose.Count(len(names), "tool")+": "+strings.Join(names, ", "), ": ")
		checks = append(checks, diagnosis{Name: "mcp", OK: true, Warning: len(l.Warnings) > 0, Detail: strings.Join(append([]string{detail}, l.Warnings...), "; ")})
	}
	return checks
}
