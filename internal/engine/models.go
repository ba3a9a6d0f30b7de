package engine

import (
	"cmp"
	"maps"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/window"
)

// summaryPause is how many replies pass before a failed summary is tried again.
const summaryPause = 10

// models is the state of the run's dealings with providers.
type models struct {
	known map[string]described
	// learned has the smaller windows that overflows taught.
	learned map[string]int
	// outputCaps has the lower output limits that refusals taught.
	outputCaps map[string]int
	// costRatios has, for a model with no known price, the highest ratio of a reported cost to the assumed one.
	costRatios map[string]float64
	// answered has the providers that have replied in this run.
	answered map[string]bool

	// current and summarizer are set once the first choice has been given up on in this visit.
	current, summarizer string
	// dropped has the fault for which each candidate was given up on; revisited, those that got a second chance.
	dropped   map[string]event.Fault
	revisited map[string]bool

	request *event.ModelRequested
	wait    *event.WaitStarted
	// failure is one that has not been dealt with.
	failure *event.ModelFailed
	// attempts counts failures in a row on one model, the first of them at since.
	attempts int
	since    time.Time

	// overflow is the rejection that the next rebuild answers. The counts are since the last reply.
	overflow               *event.ModelFailed
	overflows, compactions int
	// room is the output limit that the provider said would fit beside the request as it stands, or 0.
	room int
	// lowerings counts the lower output limits that were tried since the last reply.
	lowerings int
	// unsigned is set when the prefix must be rebuilt without its reasoning; triedUnsigned, once that was tried.
	unsigned, triedUnsigned bool

	// summaries are those stored for the coming rebuild, by job.
	summaries map[string]string
	// summaryPauses counts down, by region, the replies until a failed summary is tried again.
	summaryPauses map[string]int
}

// described is a model's facts, with the day on which they were looked up.
type described struct {
	event.ModelInfo
	day string
}

func newModels() models {
	m := models{known: map[string]described{}, learned: map[string]int{}, answered: map[string]bool{}, summaries: map[string]string{}}
	m.costRatios = map[string]float64{}
	m.outputCaps = map[string]int{}
	m.beginVisit()
	return m
}

func (m *models) beginVisit() {
	m.current = ""
	m.summarizer = ""
	m.dropped = map[string]event.Fault{}
	m.revisited = map[string]bool{}
	m.summaryPauses = map[string]int{}
	m.forgetFailures()
}

// restart drops the attempt that a dead process was making. Models are described
// again, as the settings may differ; until then their old limits size the results.
// Caps on replies are forgotten too, as one refused request teaches them again.
func (m *models) restart() {
	m.wait = nil
	m.failure = nil
	m.attempts = 0
	m.lowerings = 0
	clear(m.outputCaps)
	for name, d := range m.known {
		m.known[name] = described{ModelInfo: d.ModelInfo}
	}
}

// forgetFailures clears what is known of the failures of a request that is over.
func (m *models) forgetFailures() {
	m.failure = nil
	m.attempts = 0
	m.overflow = nil
	m.overflows = 0
	m.compactions = 0
	m.room = 0
	m.lowerings = 0
	m.triedUnsigned = false
}

func (m *models) summaryFailed(region string) {
	m.summaryPauses[region] = summaryPause
	m.failure = nil
	m.attempts = 0
}

func (s *State) applyModelEvent(body event.Body) {
	m := &s.models
	switch b := body.(type) {
	case *event.ModelDescribed:
		m.known[b.Model.Name] = described{b.Model, s.today()}
	case *event.ModelRequested:
		m.request = b
		s.spending.used = true
	case *event.ModelReplied:
		s.modelReplied(b)
	case *event.ModelFailed:
		s.modelFailed(b)
	case *event.ModelSwitched:
		m.switched(b)
	case *event.WaitStarted:
		m.wait = b
		m.failure = nil
		if b.Fault == event.FaultQuota {
			// Hours spent on quota must not use up the patience for a passing fault.
			m.attempts = 0
		}
	case *event.WaitEnded:
		m.wait = nil
		s.rest = nil
	case *event.ContextOpened:
		s.window.Open(b)
		m.unsigned = false
	case *event.ContextCompacted:
		s.window.Compact(b)
		m.summaries = map[string]string{}
		m.compactions++
		m.room = 0
		s.crossed = s.visit.ended != nil
		// What was dropped may rightly be read again.
		s.visit.progress.seen = nil
	}
}

func (s *State) modelReplied(b *event.ModelReplied) {
	m := &s.models
	request := m.request
	m.request = nil
	m.answered[providerOf(b.Model)] = true
	s.charge(request, b.Usage, b.CostUSD, window.MessageTokens(b.Message))
	if b.Purpose == event.ForSummary {
		m.attempts = 0
		m.lowerings = 0
		m.summaries[request.Job] = summaryText(b)
		return
	}
	m.forgetFailures()
	for region := range m.summaryPauses {
		m.summaryPauses[region]--
		if m.summaryPauses[region] == 0 {
			delete(m.summaryPauses, region)
		}
	}
	s.replied(b)
}

func (s *State) modelFailed(b *event.ModelFailed) {
	m := &s.models
	if b.Usage != nil || b.Unmetered {
		s.charge(m.request, b.Usage, b.CostUSD, 0)
	}
	m.request = nil
	if b.Window > 0 {
		m.learned[b.Model] = b.Window
	}
	switch conversation := b.Purpose != event.ForSummary; {
	case b.MaxOutput > 0:
		m.lowerOutput(b)
	case conversation && b.Fault == event.FaultOverflow:
		m.overflow = b
		m.compactions = 0
		m.overflows++
	case conversation && b.Fault == event.FaultReasoning && !m.triedUnsigned:
		m.unsigned = true
		m.triedUnsigned = true
	default:
		if m.attempts == 0 {
			m.since = s.now
		}
		m.failure = b
		m.attempts++
	}
}

// lowerOutput notes the output limit that a failure says to ask again with.
func (m *models) lowerOutput(b *event.ModelFailed) {
	m.lowerings++
	if b.Window > 0 {
		m.room = b.MaxOutput
	} else {
		m.outputCaps[b.Model] = b.MaxOutput
	}
}

func (m *models) switched(b *event.ModelSwitched) {
	m.failure = nil
	m.attempts = 0
	if b.Purpose == event.ForSummary {
		m.summarizer = b.To
		maps.DeleteFunc(m.summaries, func(_, text string) bool { return text == "" })
		return
	}
	m.forgetFailures()
	_, m.revisited[b.To] = m.dropped[b.To]
	m.dropped[b.From] = b.Fault
	m.current = b.To
}

func (s *State) today() string { return s.now.UTC().Format(time.DateOnly) }

func (s *State) candidates() []string { return s.Setup.Models[s.visit.stage.Name] }

func (s *State) stageModel() string { return cmp.Or(s.models.current, s.candidates()[0]) }

func (s *State) summaryModel() string {
	return cmp.Or(s.models.summarizer, s.Setup.Summarizer, s.stageModel())
}

// describe asks for a model's facts unless today's are known: prices are dated.
func (s *State) describe(name string, purpose event.Purpose) Effect {
	if s.models.known[name].day != s.today() && s.agent() == "" {
		return Describe{name, purpose}
	}
	return nil
}

// unknownWindow sizes results in the moment after a resume with a model that has not been described yet.
const unknownWindow = 128_000

// outputOf is the longest reply that the model gives.
func (s *State) outputOf(name string) int {
	size := cmp.Or(s.models.known[name].MaxOutput, usualOutput)
	if window := s.models.learned[name]; window > 0 {
		// A reply may not crowd out the request in a window that turned out to be small.
		size = min(size, max(window/4, leastOutput))
	}
	return min(size, cmp.Or(s.models.outputCaps[name], size))
}

// windowOf is the most that the model takes.
func (s *State) windowOf(name string) int {
	size := cmp.Or(s.models.known[name].Window, unknownWindow)
	return min(size, cmp.Or(s.models.learned[name], size))
}
