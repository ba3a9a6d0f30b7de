package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/git"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/report/prose"
)

const (
	probeTimeout = time.Minute
	// An older git ignores GIT_CONFIG_GLOBAL, and refuses "apply --3way --cached".
	leastGitMajor, leastGitMinor = 2, 32
)

// diagnosis is the result of one of doctor's checks.
type diagnosis struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	// Warning is set for something that may work all the same.
	Warning bool `json:"warning,omitempty"`
	// absent is set for something optional that is not there.
	absent bool
}

func diagnose(name, detail string, err error) diagnosis {
	if err != nil {
		return diagnosis{Name: name, OK: false, Detail: err.Error()}
	}
	return diagnosis{Name: name, OK: true, Detail: detail}
}

func (a *app) doctorCommand() *cobra.Command {
	var probe, reindex, cluster bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check git, the settings, the keys, the store, the sandbox, MCP servers and the coding CLIs",
		Args:  argumentCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cluster {
				return a.doctorForCluster(cmd.Context())
			}
			return a.doctor(cmd.Context(), probe, reindex)
		},
	}
	cmd.Flags().BoolVar(&probe, "probe", false, "try each key with one tiny request, which costs under a cent")
	cmd.Flags().BoolVar(&reindex, "reindex", false, "make the list of runs again from the journal")
	cmd.Flags().BoolVar(&cluster, "cluster", false, "check instead what the Kubernetes demo needs: docker, kind, helm and kubectl")
	cmd.MarkFlagsMutuallyExclusive("cluster", "probe")
	cmd.MarkFlagsMutuallyExclusive("cluster", "reindex")
	return cmd
}

func (a *app) doctor(ctx context.Context, probe, reindex bool) error {
	dir, err := a.host.WorkDir()
	if err != nil {
		return err
	}
	paths, _ := config.Locate(a.getenv) // checkStore meets the same error, and reports it
	settings, settingsErr := a.host.Settings(host.Scope{Dir: dir})
	basics := []diagnosis{checkGit(ctx), diagnose("settings", paths.ConfigFile, settingsErr), a.checkStore(reindex)}
	if settingsErr == nil {
		basics = append(basics, a.checkSandbox(ctx, settings, dir)...)
	}
	agentReport, agents := checkAgents(ctx, paths, settings)
	models := a.checkModels(ctx, settings, usableAgent(agentReport, settings), probe)
	servers := a.checkMCP(ctx, paths, settings, dir)
	return a.printDiagnoses(slices.Concat(basics, models, servers, agents), agentReport)
}

func (a *app) doctorForCluster(ctx context.Context) error {
	checks := []diagnosis{checkGit(ctx)}
	return a.printDiagnoses(append(checks, checkCluster(ctx)...), nil)
}

func checkGit(ctx context.Context) diagnosis {
	found, err := git.Runner{}.Run(ctx, "version")
	if err != nil {
		return diagnose("git", "", err)
	}
	var major, minor int
	_, scanErr := fmt.Sscanf(found, "git version %d.%d", &major, &minor)
	if scanErr == nil && isOlder(major, minor, leastGitMajor, leastGitMinor) {
		err = fmt.Errorf("%s is too old; install %d.%d or later", found, leastGitMajor, leastGitMinor)
	}
	return diagnose("git", found, err)
}

// isOlder reports whether one version comes before another.
func isOlder(major, minor, thanMajor, thanMinor int) bool {
	if major != thanMajor {
		return major < thanMajor
	}
	return minor < thanMinor
}

func (a *app) checkStore(reindex bool) diagnosis {
	s, err := a.host.Store()
	if err != nil {
		return diagnose("store", "", err)
	}
	if err := s.Check(); err != nil {
		return diagnose("store", "", err)
	}
	if reindex {
		_, err = s.Reindex()
	}
	format, formatErr := s.Version()
	ids, listErr := s.IDs("")
	return diagnose("store", fmt.Sprintf("runs are recorded in %s, format %d, %s", s.Path(), format, prose.Count(len(ids), "run")), errors.Join(err, formatErr, listErr))
}

// checkModels checks each provider that is set up, and the default models. If agent names a coding CLI
// that can do the work, having no model is not a failure.
func (a *app) checkModels(ctx context.Context, settings config.Settings, agent string, probe bool) []diagnosis {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	providers := provider.New(settings, a.getenv)
	var checks []diagnosis
	for _, p := range providers.Status() {
		if p.Problem != "" {
			checks = append(checks, diagnosis{Name: p.Name, OK: false, Detail: p.Problem})
		} else if p.Configured {
			checks = append(checks, diagnosis{Name: p.Name, OK: true, Detail: strings.TrimSuffix("set up by "+p.Source+", at "+p.BaseURL, ", at ")})
		}
	}
	names, err := defaultModels(ctx, settings, providers)
	nothingSetUp := len(checks) == 0 && len(names) == 0
	agentDoesTheWork := agent != "" && (settings.Agent != "" || nothingSetUp)
	if err != nil && agentDoesTheWork {
		return append(checks, diagnose("model", "none of tenon's own, so runs need --agent "+agent, nil))
	}
	checks = append(checks, diagnose("model", strings.Join(names, ", then "), err))
	for _, name := range names {
		if probe && err == nil {
			checks = append(checks, diagnose("probe", name+" answers", probeModel(ctx, providers, name)))
		}
	}
	return checks
}

func defaultModels(ctx context.Context, settings config.Settings, providers *provider.Set) ([]string, error) {
	for _, name := range []string{settings.Model, settings.DefaultModel} {
		if name != "" {
			return []string{name}, providers.Check(name)
		}
	}
	return providers.Defaults(ctx)
}

func probeModel(ctx context.Context, providers *provider.Set, name string) error {
	info, err := providers.Describe(ctx, name, time.Now())
	if err != nil {
		return err
	}
	_, err = providers.Reply(ctx, model.Request{Model: name, Messages: []event.Message{event.UserText("Say ok.")}, MaxOutput: 32, Window: info.Window, Effort: "low"})
	if fault, ok := errors.AsType[*model.Error](err); ok && fault.Fault == event.FaultQuota && fault.RetryAfter > 0 {
		return fmt.Errorf("%w (it resets in %s)", err, fault.RetryAfter.Round(time.Second))
	}
	return err
}

func (a *app) printDiagnoses(checks []diagnosis, agents any) error {
	healthy := true
	style := a.style(a.stdout)
	for _, c := range checks {
		mark := style.Good("ok  ")
		switch {
		case !c.OK:
			healthy = false
			mark = style.Bad("FAIL")
		case c.Warning:
			mark = style.Warn("warn")
		case c.absent:
			mark = style.Dim("-   ")
		}
		if !a.json {
			fmt.Fprintf(a.stdout, "%s  %-10s  %s\n", mark, prose.Line(c.Name, 40), prose.Plain(c.Detail))
		}
	}
	if a.json {
		if err := a.printJSON(map[string]any{"ok": healthy, "checks": checks, "environment": agents}); err != nil {
			return err
		}
	}
	if !healthy {
		return exitError{code: exitFailed}
	}
	return nil
}
