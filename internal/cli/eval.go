package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/config/naming"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/lab/eval"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/site"
	"github.com/tenon/tenon/price"
)

const maxTries = 100

type evalFlags struct {
	models, agents, blueprints, only []string
	escalations, attempts            []string
	budget                           string
	tries                            int
	validate                         bool
}

func (a *app) evalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:   "eval DIR",
		Short: "Compare models, blueprints and coding CLIs on tasks with hidden tests",
		Long: "Compare models, blueprints and coding CLIs on tasks with hidden tests.\n\n" +
			"Each model and each CLI works every task with each blueprint. Without --budget nothing is spent, and\n" +
			"tenon says what the most is that it could cost. The same command goes on after a stop or a crash.",
		Example: "  tenon eval evals --validate\n  tenon eval evals --model openai/MODEL --agent claude --max-cost 1 --budget 20",
		Args:    argumentCount(1, 1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.eval(cmd.Context(), f, a.userPath(args[0])) },
	}
	cmd.Flags().StringSliceVar(&f.models, "model", nil, "try this `provider/model` (repeatable)")
	cmd.Flags().StringSliceVar(&f.agents, "agent", nil, "try this coding `CLI[/MODEL]`: "+strings.Join(naming.Agents(), ", ")+" (repeatable)")
	cmd.Flags().StringArrayVar(&f.blueprints, "blueprint", nil, "try each of them with this `name|file` (repeatable)")
	cmd.Flags().StringSliceVar(&f.escalations, "escalate", nil, "try each of them with this stronger `provider/model` behind it, or with none (repeatable)")
	cmd.Flags().StringSliceVar(&f.attempts, "attempts", nil, "try each of them with this `number` of authors who work apart (repeatable)")
	cmd.Flags().StringVar(&f.budget, "budget", "", "most `USD` to spend on all attempts, earlier ones included; --max-cost limits each")
	cmd.Flags().StringArrayVar(&f.only, "only", nil, "keep the tasks whose name or folder matches this `pattern` (repeatable)")
	cmd.Flags().IntVar(&f.tries, "tries", 1, "`number` of attempts at each task")
	cmd.Flags().String("lanes", "", "`number` of attempts at work at once (default 3)")
	cmd.Flags().BoolVar(&f.validate, "validate", false, "only check that each task can be graded here; needs no key")
	settingFlags(cmd, "model", "agent", "blueprint", "escalate", "attempts", "worktree", "setup", "answer_timeout")
	return cmd
}

func (a *app) eval(ctx context.Context, f evalFlags, dir string) error {
	if f.tries < 1 || f.tries > maxTries {
		return fmt.Errorf("--tries takes a number from 1 to %d", maxTries)
	}
	suite, err := eval.Load(dir, f.only)
	if err != nil {
		return err
	}
	base, err := a.evalOptions(suite.Secrets(ctx))
	if err != nil {
		return err
	}
	if err := a.host.Open(); err != nil {
		return err
	}
	runtime := a.host.Runtime
	guard, err := site.NewGuard(ctx, runtime.Machine, base.Settings, base.Providers)
	if err != nil {
		return err
	}
	grader := eval.NewGrader(guard, runtime.StateDir())
	if f.validate {
		return a.validateTasks(ctx, grader, suite)
	}
	configurations, err := a.configurations(f, base)
	if err != nil {
		return err
	}
	e, err := eval.Open(ctx, runtime, suite, configurations, f.tries)
	if err != nil {
		return err
	}
	defer e.Close()
	budget, err := a.announcePlan(e, f.budget)
	if err != nil {
		return err
	}
	e.Run(ctx, grader, eval.Options{Budget: budget, Lanes: base.Settings.Loop.Lanes, Done: a.tellAttempt})
	return a.reportEval(ctx, e.Report())
}

// evalOptions returns the options that all configurations start from, and reads no tenon.toml. It adds the hidden paths as an
// override, so that they stay hidden when a run is taken up by tenon resume or msg.
func (a *app) evalOptions(hidden []string) (run.Options, error) {
	flags := a.host.Flags
	// These flags of eval's are lists of what to compare, and no settings.
	compared := []string{"model", "agent", "blueprint", "escalate", "attempts"}
	maps.DeleteFunc(flags, func(key, _ string) bool { return slices.Contains(compared, key) })
	// With no sandbox nothing can be hidden, which the report says.
	if settings, err := a.host.Settings(host.Scope{}); err == nil && !settings.Sandbox.Off {
		flags["hide"] = strings.TrimSpace(flags["hide"] + "\n" + strings.Join(hidden, "\n"))
	}
	flags["worktree"] = "false"
	options, err := a.host.Options(host.Scope{})
	maps.DeleteFunc(options.Settings.Overrides, func(key, _ string) bool { return slices.Contains(compared, key) })
	options.Settings.MCP = nil // such a server works outside the sandbox
	options.Traceparent = ""
	return options, err
}

// configurations pairs each model and each CLI with each way to spend, and each of those with each blueprint.
func (a *app) configurations(f evalFlags, base run.Options) (all []eval.Configuration, err error) {
	choices, err := a.evalChoices(f, base)
	if err == nil {
		choices, err = withEach(choices, "escalate", f.escalations)
	}
	if err == nil {
		choices, err = withEach(choices, "attempts", f.attempts)
	}
	if err != nil {
		return nil, err
	}
	if f.blueprints == nil {
		f.blueprints = []string{base.Settings.Blueprint}
	}
	for _, name := range f.blueprints {
		b, err := a.loadBlueprint(name)
		if err != nil {
			return nil, err
		}
		for _, options := range choices {
			all = append(all, eval.Configuration{Label: name, Blueprint: b, Options: options})
		}
	}
	return all, nil
}

// evalChoices returns the options for each --model and each --agent, or the base options if neither flag is given.
func (a *app) evalChoices(f evalFlags, base run.Options) (all []run.Options, err error) {
	var choices []map[string]string
	for _, name := range f.models {
		choices = append(choices, map[string]string{"model": name})
	}
	for _, name := range f.agents {
		agent, model, _ := strings.Cut(name, "/")
		choice := map[string]string{"agent": agent}
		if model != "" {
			choice["model"] = strings.ToLower(agent) + "/" + model
		}
		choices = append(choices, choice)
	}
	if choices == nil {
		return []run.Options{base}, nil
	}
	for _, choice := range choices {
		settings := base.Settings
		settings.Model = ""
		settings.Agent = ""
		if settings, err = settings.With(choice); err != nil {
			return nil, fmt.Errorf("--%w", err)
		}
		if settings.Model == "" && settings.Agent == "" {
			return nil, errors.New("--model and --agent each need a name")
		}
		all = append(all, host.NewOptions(settings, a.getenv))
	}
	return all, nil
}

// withEach returns each of the choices once for each value of a setting, or as they are if there is none. The value "none" clears it.
func withEach(choices []run.Options, key string, values []string) (all []run.Options, err error) {
	if len(values) == 0 {
		return choices, nil
	}
	for _, options := range choices {
		settings := options.Settings
		for _, value := range values {
			if value == "none" {
				value = ""
			}
			if options.Settings, err = settings.With(map[string]string{key: value}); err != nil {
				return nil, fmt.Errorf("--%w", err)
			}
			all = append(all, options)
		}
	}
	return all, nil
}

// announcePlan says what could be spent, and returns the budget if that allows any of it.
func (a *app) announcePlan(e *eval.Eval, given string) (budget float64, err error) {
	if given != "" {
		if budget, err = config.ParseBudget(given); err != nil {
			return 0, fmt.Errorf("--budget: %w", err)
		}
	}
	plan := e.Plan()
	if plan.ToRun == 0 {
		return budget, nil
	}
	a.tell("%d of %s still to run, which could cost at most %s. Spent on these so far: %s.",
		plan.ToRun, prose.Count(plan.Attempts, "attempt"), price.Format(plan.MostUSD), price.Format(plan.SpentUSD))
	for _, caveat := range plan.Caveats {
		a.tell("%s", caveat)
	}
	left := max(0, budget-plan.SpentUSD)
	switch {
	case given == "":
		err = errors.New("nothing was started. Pass --budget USD, the most to spend in all; --max-cost lowers the limit of each attempt")
	case !plan.Affords(budget):
		err = fmt.Errorf("the budget leaves %s, and an attempt starts only with the whole of its limit, %s; raise --budget or lower --max-cost", price.Format(left), price.Format(plan.LeastUSD))
	default:
		a.tell("With this budget, at most %s more is spent.", price.Format(min(left, plan.MostUSD)))
		return budget, nil
	}
	if a.json || plan.ToRun < plan.Attempts {
		err = cmp.Or(a.printEval(e.Report()), err)
	}
	return 0, err
}

func (a *app) tellAttempt(r eval.Result) {
	line := fmt.Sprintf("%s (%s): %s", r.Task, r.Configuration, strings.ReplaceAll(string(r.Outcome), "_", " "))
	if r.Run != "" {
		line += fmt.Sprintf(", run %s, %s", r.Run, prose.Cost(r.CostUSD))
	}
	if r.Reason != "" {
		line += ": " + r.Reason
	}
	a.tell("%s", prose.Line(line, 500))
}

func (a *app) printEval(report eval.Report) error {
	if a.json {
		return a.printJSON(report)
	}
	return report.Print(a.stdout)
}

func (a *app) reportEval(ctx context.Context, report eval.Report) error {
	if err := a.printEval(report); err != nil {
		return exitError{exitFailed, err}
	}
	if report.Unjudged() == 0 {
		return nil
	}
	unfinished := exitError{exitFailed, fmt.Errorf("%s not judged, and counted against nobody; the same command takes them up again", prose.Count(report.Unjudged(), "attempt"))}
	if ctx.Err() != nil {
		unfinished.code = exitStopped
	}
	return unfinished
}

func (a *app) validateTasks(ctx context.Context, grader *eval.Grader, suite *eval.Suite) (failure error) {
	type checked struct {
		Task        string `json:"task"`
		Usable      bool   `json:"usable"`
		Reason      string `json:"reason,omitempty"`
		HasSolution bool   `json:"has_solution"`
	}
	var all []checked
	for _, t := range suite.Tasks {
		c := checked{Task: t.Name, Usable: true, HasSolution: t.HasSolution()}
		usable := "ok"
		if !c.HasSolution {
			usable = "ok, but with no solution nothing shows that its tests can pass"
		}
		err := grader.Check(ctx, t)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			c.Usable = false
			c.Reason = err.Error()
			failure = exitError{code: exitFailed}
		}
		all = append(all, c)
		if !a.json {
			fmt.Fprintln(a.stdout, prose.Line(c.Task+": "+cmp.Or(c.Reason, usable), 500))
		}
	}
	if a.json {
		return cmp.Or(a.printJSON(all), failure)
	}
	return failure
}
