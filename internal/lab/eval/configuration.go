package eval

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/run/setup"
)

// Configuration is one way to work the tasks.
type Configuration struct {
	// Label is the blueprint as the user named it.
	Label     string
	Blueprint *blueprint.Blueprint
	Options   run.Options
}

// preparedConfig is a configuration that has been found able to run.
type preparedConfig struct {
	Configuration
	name, key, dir string
	// caveats say how its attempts could spend more than the budget.
	caveats []string
}

// prepareConfig checks that a configuration can run. Its key names the folder of its attempts, and
// is a digest of all that could change their results.
func prepareConfig(ctx context.Context, runtime run.Runtime, c Configuration) (*preparedConfig, error) {
	s, providers := c.Options.Settings, c.Options.Providers
	if err := checkHiding(s.Sandbox); err != nil {
		return nil, err
	}
	if err := run.Check(ctx, runtime, c.Blueprint, c.Options); err != nil {
		return nil, err
	}
	cast := setup.Caster(c.Blueprint, s, providers, setup.DefaultModels(ctx, providers))
	var parts []setup.Part
	var workers, caveats []string
	for _, stage := range c.Blueprint.Stages {
		part, err := cast(stage)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
		if len(part.Models) == 0 || slices.Contains(workers, part.Models[0]) {
			continue
		}
		name := part.Models[0]
		workers = append(workers, name)
		if part.Agent != "" {
			caveats = append(caveats, fmt.Sprintf("%s reports its cost late, so an attempt can pass its limit by one invocation.", name))
		} else if info, err := providers.Describe(ctx, name, time.Now()); err == nil && info.Price == nil {
			caveats = append(caveats, fmt.Sprintf("%s has no known price, so %s. An attempt may use %s tokens.", name, budgetedBy(info), prose.Tokens(s.MaxTokens)))
		}
	}
	name := strings.Join(workers, " + ") + ", " + c.Label
	factors := []any{c.Blueprint, parts, s.Effort, s.MaxCost, s.MaxTokens, s.MaxIterations, s.Timeout, s.Check, s.Require, s.Accept, s.Permissions, s.Sandbox.Off, s.Sandbox.Network,
		s.Build, s.Lint, s.Scope, s.CommandTimeout, s.Sandbox.AllowHosts}
	if s.Attempts > 1 {
		name += fmt.Sprintf(", best of %d", s.Attempts)
		factors = append(factors, s.Attempts)
	}
	if s.Escalate != "" {
		name += ", then " + s.Escalate
		factors = append(factors, s.Escalate)
	}
	return &preparedConfig{Configuration: c, name: name, key: digest(factors...), caveats: caveats}, nil
}

// budgetedBy says what the budget counts for a model with no known price.
func budgetedBy(info event.ModelInfo) string {
	if info.SelfHosted {
		return "the budget counts only a cost that its server reports"
	}
	if info.PricedLike != "" {
		return "the budget counts the cost that is reported, or else the rates of " + info.PricedLike
	}
	return "the budget counts the cost that is reported, or else the dearest known rates"
}
