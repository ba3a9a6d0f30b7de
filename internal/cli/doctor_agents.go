package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tenon/tenon/agentcli"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/site"
)

// checkAgents reports on every agent CLI. Only one that the settings choose has to work.
func checkAgents(ctx context.Context, paths config.Paths, settings config.Settings) (report agentcli.Report, checks []diagnosis) {
	runner := agentcli.New(site.Machine{Paths: paths, Environ: environ()}.AgentOptions())
	report = runner.Inspect(ctx)
	for _, found := range report.Agents {
		name := string(found.Agent)
		needed := name == settings.Agent || name == settings.ReviewAgent
		check := diagnosis{Name: name, OK: found.Installed || !needed, Detail: found.String(), absent: !found.Installed}
		lacksCredential := found.Installed && found.Credential != agentcli.Found
		check.Warning = found.Warning != "" || found.Problem != "" || lacksCredential
		if found.Installed {
			check.Detail += describeQuota(runner.Quota(ctx, found.Agent))
		}
		checks = append(checks, check)
	}
	detail := fmt.Sprintf("%s; npm: %s", report.Node, report.NPM)
	return report, append(checks, diagnosis{Name: "node", OK: true, Detail: detail, absent: !report.Node.Installed})
}

func describeQuota(q agentcli.Quota) string {
	const layout = "2006-01-02 15:04 UTC"
	var windows []string
	for _, w := range q.Windows {
		switch {
		case !w.ResetsAt.IsZero() && w.ResetsAt.Before(time.Now()):
			// The window has been reset since it was observed.
		case w.Exhausted && w.ResetsAt.IsZero():
			windows = append(windows, w.Name+" used up")
		case w.Exhausted:
			windows = append(windows, w.Name+" used up until "+w.ResetsAt.UTC().Format(layout))
		case w.Percent != nil:
			windows = append(windows, fmt.Sprintf("%s %.0f%% used", w.Name, *w.Percent))
		}
	}
	if windows == nil {
		return ""
	}
	return fmt.Sprintf("; quota on %s: %s", q.Observed.UTC().Format(layout), strings.Join(windows, ", "))
}

// usableAgent names the CLI that the settings choose, or else the first that has a credential, or is empty.
func usableAgent(report agentcli.Report, settings config.Settings) string {
	for _, found := range report.Agents {
		name := string(found.Agent)
		isFallback := settings.Agent == "" && found.Credential == agentcli.Found
		if found.Installed && (name == settings.Agent || isFallback) {
			return name
		}
	}
	return ""
}
