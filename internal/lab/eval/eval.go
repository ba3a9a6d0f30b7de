// Package eval has several configurations work the same tasks, and grades each attempt by tests that the agent never saw.
//
//	suite, err := eval.Load(dir, nil)
//	// Each configuration's sandbox must hide suite.Secrets.
//	e, err := eval.Open(ctx, runtime, suite, configurations, 1) // spends nothing
//	defer e.Close()
//	e.Run(ctx, grader, eval.Options{Budget: 20, Lanes: 3})
//	report := e.Report()
//
// Opening the same tasks and configurations again goes on from where they were left. docs/guides/eval.md gives the layouts.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/price"
)

const (
	evalsFolder = "evals"
	// maxOutages is how many runs in a row of one configuration may be cut short before its others are left for later.
	maxOutages = 3
)

// Eval is a set of attempts that this process owns.
type Eval struct {
	configs []*preparedConfig
	// attempts go task by task, so that a budget that runs out leaves the configurations with the same tasks done.
	attempts []*attempt
	locks    []*flock.Flock
}

// Open checks that each configuration can run, and finds what has been done already.
func Open(ctx context.Context, runtime run.Runtime, suite *Suite, configurations []Configuration, tries int) (*Eval, error) {
	e := &Eval{}
	if err := e.open(ctx, runtime, suite, configurations, tries); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func (e *Eval) open(ctx context.Context, runtime run.Runtime, suite *Suite, configurations []Configuration, tries int) error {
	for _, configuration := range configurations {
		if err := e.addConfig(ctx, runtime, configuration); err != nil {
			return err
		}
	}
	for try := 1; try <= tries; try++ {
		for _, t := range suite.Tasks {
			folder := fmt.Sprintf("%s-%d", t.inputDigest(), try)
			for _, c := range e.configs {
				a := &attempt{runtime: runtime, config: c, task: t, dir: filepath.Join(c.dir, folder)}
				a.Result = Result{Task: t.Name, Configuration: c.name, Try: try, Outcome: NotJudged}
				if err := a.loadProgress(); err != nil {
					return err
				}
				e.attempts = append(e.attempts, a)
			}
		}
	}
	return nil
}

// addConfig prepares a configuration, and locks the folder of its attempts.
func (e *Eval) addConfig(ctx context.Context, runtime run.Runtime, configuration Configuration) error {
	c, err := prepareConfig(ctx, runtime, configuration)
	if err != nil {
		return err
	}
	dir := filepath.Join(runtime.Store.Dir, evalsFolder, c.key)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if c.dir, err = lookup.RealPath(dir); err != nil {
		return err
	}
	if i := slices.IndexFunc(e.configs, func(other *preparedConfig) bool { return other.key == c.key }); i >= 0 {
		return fmt.Errorf("the configurations %q and %q are the same; keep one, and repeat it with --tries", e.configs[i].name, c.name)
	}
	lock := flock.New(filepath.Join(c.dir, "lock"))
	if locked, err := lock.TryLock(); !locked {
		return cmp.Or(err, fmt.Errorf("another tenon eval is at work on %s; wait for it, or stop it", c.name))
	}
	e.configs = append(e.configs, c)
	e.locks = append(e.locks, lock)
	return nil
}

// Close lets another process take the attempts up.
func (e *Eval) Close() {
	for _, lock := range e.locks {
		lock.Close()
	}
}

// Plan is what is still to do.
type Plan struct {
	Attempts int `json:"attempts"`
	// ToRun counts the attempts that need a model.
	ToRun int `json:"to_run"`
	// SpentUSD has been spent on these attempts. MostUSD is the most that the rest can cost, and LeastUSD the least that lets one of them run.
	SpentUSD float64 `json:"spent_usd"`
	MostUSD  float64 `json:"most_usd"`
	LeastUSD float64 `json:"least_usd"`
	// Caveats say how more than those sums could be spent.
	Caveats []string `json:"caveats,omitempty"`
}

// Affords reports whether a budget lets any attempt run.
func (p Plan) Affords(budget float64) bool { return budget-p.SpentUSD+roundingSlack >= p.LeastUSD }

// Plan returns what is still to do.
func (e *Eval) Plan() Plan {
	p := Plan{Attempts: len(e.attempts)}
	for _, a := range e.attempts {
		p.SpentUSD += a.Spent
		if !a.needsWork() {
			continue
		}
		if p.ToRun == 0 || a.remainingUSD < p.LeastUSD {
			p.LeastUSD = a.remainingUSD
		}
		p.ToRun++
		p.MostUSD += a.remainingUSD
		for _, caveat := range a.config.caveats {
			if !slices.Contains(p.Caveats, caveat) {
				p.Caveats = append(p.Caveats, caveat)
			}
		}
	}
	return p
}

// Options are for one call of Run.
type Options struct {
	// Budget covers what the attempts have spent before, too.
	Budget float64
	// Lanes is how many attempts are at work at once.
	Lanes int
	// Done is called, one at a time, with the result of each attempt that this call has dealt with.
	Done func(Result)
}

// evalRun is the state of one Run.
type evalRun struct {
	Options
	grader   *Grader
	budget   *budget
	required map[*Task]func() (requiredTests, error)

	mu sync.Mutex
	// outages are the reasons for each configuration's latest runs in a row that were cut short.
	outages map[*preparedConfig][]string
}

// Run works and grades what is left, until ctx ends. An attempt that cannot be judged says why in its result.
func (e *Eval) Run(ctx context.Context, g *Grader, o Options) {
	s := &evalRun{
		Options: o, grader: g, budget: newBudget(o.Budget - e.Plan().SpentUSD),
		required: map[*Task]func() (requiredTests, error){}, outages: map[*preparedConfig][]string{},
	}
	queue := make(chan *attempt, len(e.attempts))
	for _, a := range e.attempts {
		if a.Outcome == NotJudged {
			s.required[a.task] = sync.OnceValues(func() (requiredTests, error) { return g.findRequiredTests(ctx, a.task) })
			queue <- a
		}
	}
	close(queue)
	var workers sync.WaitGroup
	for range o.Lanes {
		workers.Go(func() {
			for a := range queue {
				s.finish(ctx, a)
			}
		})
	}
	workers.Wait()
}

func (s *evalRun) finish(ctx context.Context, a *attempt) {
	err := ctx.Err()
	if err == nil {
		err = s.advance(ctx, a)
	}
	if err != nil && ctx.Err() != nil {
		a.Outcome = NotJudged
		a.Reason = "stopped"
		return
	}
	if err != nil {
		a.Outcome = NotJudged
		a.Reason = err.Error()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Done(a.Result)
}

func (s *evalRun) advance(ctx context.Context, a *attempt) error {
	if a.needsWork() {
		if err := s.work(ctx, a); err != nil {
			return err
		}
	}
	wanted, err := s.requiredTestsOf(a.task)
	if err != nil {
		return err
	}
	return a.judge(ctx, s.grader, wanted)
}

func (s *evalRun) requiredTestsOf(t *Task) (requiredTests, error) {
	wanted, err := s.required[t]()
	if err != nil {
		return nil, fmt.Errorf("the task cannot be used: %w", err)
	}
	return wanted, nil
}

// work runs an attempt within the budget. It spends nothing on a task that could not be graded.
func (s *evalRun) work(ctx context.Context, a *attempt) error {
	reserved := a.remainingUSD
	spentBefore := a.Spent
	if !s.budget.reserve(reserved) {
		return fmt.Errorf("the budget has less left than the %s that an attempt may cost; raise --budget", price.Format(reserved))
	}
	defer func() { s.budget.settle(reserved, a.Spent-spentBefore) }()
	if err := s.checkOutages(a.config); err != nil {
		return err
	}
	if _, err := s.requiredTestsOf(a.task); err != nil {
		return err
	}
	if err := a.work(ctx); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if a.cutShort == "" {
		delete(s.outages, a.config)
		return nil
	}
	s.outages[a.config] = append(s.outages[a.config], a.cutShort)
	return errors.New(a.cutShort)
}

// checkOutages returns an error if a configuration's last maxOutages runs were all cut short.
func (s *evalRun) checkOutages(c *preparedConfig) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if reasons := s.outages[c]; len(reasons) >= maxOutages {
		return fmt.Errorf("not tried, as %d runs in a row were cut short: %s", maxOutages, reasons[0])
	}
	return nil
}
