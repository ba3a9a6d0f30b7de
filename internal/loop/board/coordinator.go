package board

import (
	"maps"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/schedule"
)

// Coordinator decides the order of a loop's steps. Next says what to do and changes nothing. The driver performs that
// step, and applies its outcome:
//
//	for step := c.Next(signals()); step != nil; step = c.Next(signals()) {
//		c.Apply(perform(step))
//	}
//
// It knows only which lanes have a step under way. All else is on the board, so a new Coordinator can take over at any time.
// A Temporal workflow is one of its drivers, and is replayed from its history after an upgrade. So the same outcomes
// must go on giving the same steps.
type Coordinator struct {
	phase phase
	// busy holds the lanes that have a step under way, and which.
	busy map[string]LaneStep
	// launches have been decided on and not begun. admit is the Admit that follows them, if one is due.
	launches []Launch
	admit    *Admit
	serial   bool
	// busyAtSurvey is busy as it was when the last survey began. The view may be out of date for those lanes.
	busyAtSurvey map[string]LaneStep
	// stale is set when the board has changed since that survey: by an Admit, or by a lane's step that ended.
	stale bool
}

type phase int

const (
	planning phase = iota
	surveying
	dispatching
	draining
	drained
	ending
	ended
)

// Signals are what a driver knows and the board does not.
type Signals struct {
	// Stopped is set once the loop must stop. Steps under way are then cut off.
	Stopped bool
	// Woken is set if the board may have changed since the last survey began, as by a person's answer.
	Woken bool
	// Renew is set when the driver wants to hand over to a new one, once no step is under way.
	Renew bool
}

// Step is something for the driver to do. Each names the outcome that answers it.
type Step interface{ step() }

type (
	// Plan has the planner give every task its paths: Planned.
	Plan struct{}
	// Survey looks at the board: SurveyBegan before, and then Surveyed, or CutOff.
	Survey struct{}
	// Admit checks main, and starts those of the picked lanes that may start: Admitted, or CutOff.
	Admit struct{ Picked, Landing []string }
	// Launch begins a lane's step and does not wait for it: Launched at once, and LaneRested when the step has ended.
	Launch struct {
		Lane string
		Step LaneStep
	}
	// Wait lasts until Next says something else. It has no outcome.
	Wait struct{}
	// Drain lasts until the Coordinator is Idle: Drained.
	Drain struct{}
	// Finish watches main's CI and tags the release: Finished.
	Finish struct{}
	// End ends the loop, unless an answer has come that must be acted on: Ended.
	End struct{ Stopped bool }
	// Renew says that the driver may now hand over. It has no outcome.
	Renew struct{}
)

// LaneStep is a step that one lane takes beside the others.
type LaneStep string

const (
	// Author brings a lane that is at work to its approval or its end.
	Author LaneStep = "Author"
	// Land brings an approved lane to its end.
	Land LaneStep = "Land"
)

func (Plan) step()   {}
func (Survey) step() {}
func (Admit) step()  {}
func (Launch) step() {}
func (Wait) step()   {}
func (Drain) step()  {}
func (Finish) step() {}
func (End) step()    {}
func (Renew) step()  {}

// Outcome is what came of a step.
type Outcome interface{ outcome() }

type (
	// Planned says whether there are lanes to work.
	Planned struct{ OK bool }
	// SurveyBegan comes just before the board is looked at.
	SurveyBegan struct{}
	// Surveyed holds what was seen.
	Surveyed struct{ View View }
	// Admitted names those of the landing lanes that may land, and says whether the board was changed.
	Admitted struct {
		MayLand []string
		Changed bool
	}
	// CutOff says that a stop ended a Survey or an Admit.
	CutOff struct{}
	// Launched answers a Launch.
	Launched struct{}
	// LaneRested says that a lane's step has ended, however that was. It may come at any time.
	LaneRested struct{ Lane string }
	// Drained answers a Drain.
	Drained struct{}
	// Finished answers a Finish.
	Finished struct{}
	// Ended says whether the loop is over.
	Ended struct{ OK bool }
)

func (Planned) outcome()     {}
func (SurveyBegan) outcome() {}
func (Surveyed) outcome()    {}
func (Admitted) outcome()    {}
func (CutOff) outcome()      {}
func (Launched) outcome()    {}
func (LaneRested) outcome()  {}
func (Drained) outcome()     {}
func (Finished) outcome()    {}
func (Ended) outcome()       {}

// NewCoordinator returns one that begins with the plan.
func NewCoordinator() *Coordinator { return &Coordinator{busy: map[string]LaneStep{}} }

// Idle reports whether no lane has a step under way.
func (c *Coordinator) Idle() bool { return len(c.busy) == 0 }

// Next returns the step to take, or nil once the loop has ended.
func (c *Coordinator) Next(s Signals) Step {
	switch c.phase {
	case planning:
		return Plan{}
	case surveying:
		return surveyUnless(s.Renew)
	case dispatching:
		return c.dispatch(s)
	case draining:
		return Drain{}
	case drained:
		if s.Renew && !s.Stopped {
			return Renew{}
		}
		return Finish{}
	case ending:
		return End{Stopped: s.Stopped}
	}
	return nil
}

func surveyUnless(renew bool) Step {
	if renew {
		return Drain{}
	}
	return Survey{}
}

// dispatch acts on the last survey, and then waits for a reason to make another.
func (c *Coordinator) dispatch(s Signals) Step {
	nothingLeft := len(c.busyAtSurvey) == 0 && c.Idle() && !c.stale
	switch {
	case len(c.launches) > 0:
		return c.launches[0]
	case c.admit != nil:
		return *c.admit
	case nothingLeft:
		return Drain{}
	case c.stale || s.Woken:
		return surveyUnless(s.Renew)
	case s.Stopped:
		return Drain{}
	}
	return Wait{}
}

// Apply folds an outcome in.
func (c *Coordinator) Apply(outcome Outcome) {
	switch o := outcome.(type) {
	case Planned:
		c.phase = draining
		if o.OK {
			c.phase = surveying
		}
	case SurveyBegan:
		c.busyAtSurvey = maps.Clone(c.busy)
		c.stale = false
	case Surveyed:
		c.phase = dispatching
		c.surveyed(o.View)
	case Admitted:
		c.admitted(o)
	case CutOff:
		c.phase = draining
		c.admit = nil
	case Launched:
		c.launches = c.launches[1:]
	case LaneRested:
		delete(c.busy, o.Lane)
		c.stale = true
	case Drained:
		c.phase = drained
	case Finished:
		c.phase = ending
	case Ended:
		c.phase = planning
		if o.OK {
			c.phase = ended
		}
	}
}

// surveyed takes up the lanes that are at work with no step under way, as after a crash or an Admit, and picks more.
func (c *Coordinator) surveyed(v View) {
	c.serial = v.Serial
	wasBusy := func(id string) bool { return c.busyAtSurvey[id] != "" }
	var landing []string
	for _, t := range v.Tasks {
		switch {
		case wasBusy(t.ID):
		case t.Status == schedule.Running:
			c.launch(t.ID, Author)
		case t.Status == schedule.Landing && c.mayLand():
			landing = append(landing, t.ID)
		}
	}
	picked := slices.DeleteFunc(schedule.Starts(v.Tasks, v.Slots), wasBusy)
	if len(picked)+len(landing) > 0 {
		c.admit = &Admit{Picked: picked, Landing: landing}
	}
}

func (c *Coordinator) admitted(o Admitted) {
	c.admit = nil
	c.stale = c.stale || o.Changed
	for _, id := range o.MayLand {
		if c.mayLand() {
			c.launch(id, Land)
		}
	}
}

// mayLand is false while lanes must land one at a time, and one is at it.
func (c *Coordinator) mayLand() bool {
	return !c.serial || !slices.Contains(slices.Collect(maps.Values(c.busy)), Land)
}

func (c *Coordinator) launch(lane string, step LaneStep) {
	c.busy[lane] = step
	c.launches = append(c.launches, Launch{lane, step})
}

// IsDueFor reports whether a lane stands where that step begins.
func (l Lane) IsDueFor(step LaneStep) bool {
	return step == Author && l.Status == event.LaneWorking || step == Land && l.Status == event.LaneLanding
}
