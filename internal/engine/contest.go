package engine

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
)

// In a contest, several authors work the task apart, each in a run of its own that is called an attempt. The run that holds the
// contest asks no model meanwhile. It ranks the attempts, adopts the best one's change, and goes on where that one left off.

// attemptsShare is the part of a run's budget that its attempts may spend together. The rest pays for the review and what that asks for.
const attemptsShare = 0.8

// RunAttempts starts or resumes attempts, and works them until each has come to rest: AttemptReported, any number of times.
type RunAttempts struct {
	// Tree is the one that an attempt starts from.
	Tree       string
	Allowances []Allowance
}

// Allowance is the most that an attempt may have spent in all.
type Allowance struct {
	Run    string
	USD    float64
	Tokens int64
}

// RankAttempts fills in the attempts' Lines and Rivals: what Ranked returns.
type RankAttempts struct{ Attempts []event.Attempt }

// Adopt brings an attempt's change into the run's files: a Checkpoint, the attempt's Legacy, and then AttemptAdopted.
type Adopt struct{ Attempt event.Attempt }

func (RunAttempts) effect()  {}
func (RankAttempts) effect() {}
func (Adopt) effect()        {}

type contest struct {
	// tree is the one that the attempts start from.
	tree string
	// attempts are in the order of their numbers, until they are ranked.
	attempts []event.Attempt
	// sharers counts the attempts among which the budget was last divided.
	sharers int
	ranked  bool
	adopted bool
	// ends is set from the adoption of an attempt that failed until the run has ended by that.
	ends *event.Outcome
	// onward is set from the adoption of one that passed until the visit has ended.
	onward bool
	// unintroduced is set from the adoption until the run's own author has been shown the change.
	unintroduced bool
}

// passed reports whether the run's change is that of an attempt which kept all the rules.
func (c *contest) passed() bool { return c.adopted && hasPassed(c.attempts[0]) }

func hasPassed(a event.Attempt) bool { return a.Status == event.Succeeded }

func isAtWork(a event.Attempt) bool { return a.Status == event.Running }

func spentItsShare(a event.Attempt) bool {
	return a.Cause == event.CauseBudget || a.Cause == event.CauseTokens
}

// brokeOff reports whether something besides its author's work ended an attempt, so that it could go on.
func brokeOff(a event.Attempt) bool {
	return event.Receipt{Status: a.Status, Cause: a.Cause}.Resumable() && a.Cause != event.CauseProof
}

// inContest reports whether the visit's next step is the contest's.
func (s *State) inContest() bool {
	c := &s.contest
	if c.attempts == nil {
		return s.Setup.Attempts > 1 && s.depth == 0 && !s.spending.used && len(s.files.changed) == 0
	}
	return !c.adopted || c.onward || c.ends != nil
}

func (s *State) holdContest() Effect {
	c := &s.contest
	switch {
	case s.files.tree == "" || s.Touched():
		return Snapshot{}
	case c.attempts == nil:
		return Record{s.startAttempts()}
	case !c.ranked:
		return s.awaitAttempts()
	case !c.adopted:
		return Adopt{c.attempts[0]}
	case len(s.inbox) > 0: // the attempts were told, and the reviewer must be too
		return Record{&event.NoteAdded{Kind: event.NoteMessage, Region: blueprint.TaskRegion, Text: fromUser(s.inbox[0])}}
	case c.onward:
		best := c.attempts[0]
		return Record{&event.StageEnded{Stage: s.visit.stage.Name, Ending: event.EndedNormally, Text: best.Summary, Next: best.Next}}
	}
	if len(s.files.changed) > 0 {
		if effect := s.prove(event.Affected); effect != nil {
			return effect
		}
	}
	return End(*c.ends)
}

func (s *State) startAttempts() *event.AttemptsStarted {
	started := &event.AttemptsStarted{}
	for n := range s.Setup.Attempts {
		started.Runs = append(started.Runs, event.AttemptID(s.run, n+1))
	}
	return started
}

// awaitAttempts shares what is left of the budget among the attempts that are not at rest. If all broke off, so does the run.
func (s *State) awaitAttempts() Effect {
	c := &s.contest
	open := slices.DeleteFunc(slices.Clone(c.attempts), func(a event.Attempt) bool { return !isAtWork(a) })
	if len(open) > 0 {
		usd := max(0, attemptsShare*s.Setup.MaxCostUSD-s.spending.usd) / float64(len(open))
		tokens := max(0, int64(attemptsShare*float64(s.Setup.MaxTokens))-s.spending.tokens) / int64(len(open))
		run := RunAttempts{Tree: c.tree}
		for _, a := range open {
			run.Allowances = append(run.Allowances, Allowance{a.Run, a.CountedUSD + usd, a.CountedTokens + tokens})
		}
		return run
	}
	if slices.ContainsFunc(c.attempts, func(a event.Attempt) bool { return !brokeOff(a) }) {
		return RankAttempts{slices.Clone(c.attempts)}
	}
	first := c.attempts[0]
	reason := fmt.Sprintf("all %d attempts broke off. In %s: %s", len(c.attempts), first.Run, first.Reason)
	if first.Cause == event.CauseBudget {
		reason += ". Each has only its share of the budget, so fewer attempts need less"
	}
	return End{first.Status, first.Cause, reason}
}

func (s *State) applyContest(body event.Body) {
	c := &s.contest
	switch b := body.(type) {
	case *event.AttemptsStarted:
		c.tree = s.files.tree
		c.sharers = len(b.Runs)
		s.spending.used = true
		for _, run := range b.Runs {
			c.attempts = append(c.attempts, event.Attempt{Run: run, Outcome: event.Outcome{Status: event.Running}})
		}
	case *event.AttemptReported:
		a := &c.attempts[slices.IndexFunc(c.attempts, func(a event.Attempt) bool { return a.Run == b.Attempt.Run })]
		s.spending.usd += b.Attempt.CountedUSD - a.CountedUSD
		s.spending.tokens += b.Attempt.CountedTokens - a.CountedTokens
		*a = b.Attempt
		c.passOnShares()
	case *event.AttemptsRanked:
		c.attempts = slices.Clone(b.Attempts)
		c.ranked = true
	case *event.AttemptAdopted:
		c.adopt()
	case *event.StageEnded:
		c.onward = false
	case *event.NoteAdded:
		c.unintroduced = c.unintroduced && b.Kind != event.NoteAdopted
	case *event.Escalated:
		c.unintroduced = false
	case *event.RunEnded:
		c.ends = nil
	case *event.RunResumed:
		c.reopen(s.rest != nil)
	}
}

func (c *contest) count(matches func(event.Attempt) bool) (n int) {
	for _, a := range c.attempts {
		if matches(a) {
			n++
		}
	}
	return n
}

// passOnShares takes up the attempts that spent their shares, once all are at rest, if another has ended without spending its own.
// Each time there are fewer sharers, so this comes to an end.
func (c *contest) passOnShares() {
	short := c.count(spentItsShare)
	if c.count(isAtWork) > 0 || short >= c.sharers {
		return
	}
	c.sharers = short
	for i, a := range c.attempts {
		if spentItsShare(a) {
			c.attempts[i].Outcome = event.Outcome{Status: event.Running}
		}
	}
}

func (c *contest) adopt() {
	best := c.attempts[0]
	c.adopted = true
	c.unintroduced = true
	c.onward = hasPassed(best)
	if !c.onward {
		c.ends = new(failed(best.Cause, "none of the %d attempts passed. In the best, %s: %s", len(c.attempts), best.Run, best.Reason))
	}
}

// reopen takes up the attempts that were only interrupted. After a rest the operator may have mended what broke the others
// off, but those are paid for again only if no attempt has passed.
func (c *contest) reopen(afterRest bool) {
	retriesFailures := afterRest && !slices.ContainsFunc(c.attempts, hasPassed)
	for i, a := range c.attempts {
		wasInterrupted := a.Status != event.Failed || a.Cause == event.CauseTimeout
		if !c.ranked && brokeOff(a) && (wasInterrupted || retriesFailures) {
			c.attempts[i].Outcome = event.Outcome{Status: event.Running}
		}
	}
	c.sharers = c.count(isAtWork) + c.count(spentItsShare)
}

// AsAttempt describes the run, given its receipt, for the contest that it is in.
func (s *State) AsAttempt(r event.Receipt) event.Attempt {
	a := event.Attempt{
		Run: r.Run, Outcome: event.Outcome{Status: event.Running}, Summary: r.Summary, BaseTree: r.BaseTree, Tree: r.Tree,
		Turns: r.Turns, Spending: r.Spending, Agents: r.Agents, UsageIncomplete: r.UsageIncomplete,
		CountedUSD: s.Spent(), CountedTokens: s.spending.tokens,
	}
	if s.rest != nil {
		a.Outcome = *s.rest
	}
	if s.visit != nil && s.visit.ended != nil {
		a.Next = s.visit.ended.Next
	}
	if p := r.Proof; p != nil && p.Tree == r.Tree {
		a.Verdict = p.Standing()
		a.Findings = event.CountFindings(p.Blocking()...)
	}
	return a
}

// Legacy returns what an attempt leaves to the run that adopts it besides its files: the notes that its author pinned, and its decisions.
func (s *State) Legacy(r event.Receipt) (events []event.Body) {
	for _, region := range s.Blueprint.Regions {
		if region.Kind != blueprint.Pinned || region.Seed != nil || region.Name == blueprint.TaskRegion {
			continue
		}
		for _, entry := range s.shared().Entries(region.Name) {
			events = append(events, &event.RegionWritten{Region: region.Name, Source: event.FromTool, Text: entry.Text})
		}
	}
	for _, d := range r.Decisions {
		events = append(events, &event.DecisionFiled{Decision: d})
	}
	return events
}
