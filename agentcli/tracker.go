package agentcli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/price"
)

const (
	// keptStray is how many of the last lines that were no frames explain a crash.
	keptStray    = 30
	sampleLength = 200
)

// tracker folds one process's output into events, and into what decides its outcome. It does no I/O.
type tracker struct {
	d     *descriptor
	emit  func(event.Body)
	meter meter

	conversation string
	// turns counts this process's. inTurn is set from a reply's first output to the result of one of its calls.
	turns   int
	inTurn  bool
	replies map[string]bool
	// open names the tool of each call that awaits its result.
	open   map[string]string
	pieces strings.Builder
	text   string

	finished bool
	// failure stands until the model produces something; doubt is the newest error that may be a mere warning.
	failure, doubt *failure
	// retries counts failed requests in a row.
	retries int
	stray   []string
	quota   Quota
}

func newTracker(d *descriptor, model string, prices price.Overrides, began time.Time, emit func(event.Body)) *tracker {
	return &tracker{
		d: d, emit: emit, meter: meter{agent: d.agent, prices: prices, began: began, emit: emit, model: model},
		replies: map[string]bool{}, open: map[string]string{},
	}
}

// parseFrame returns a JSON object, or else the zero result. The standard library's check bounds the nesting.
func parseFrame(text []byte) gjson.Result {
	if text = bytes.TrimSpace(text); !bytes.HasPrefix(text, []byte("{")) || !json.Valid(text) {
		return gjson.Result{}
	}
	return gjson.ParseBytes(text)
}

func (t *tracker) read(l Line) {
	frame := parseFrame([]byte(l.Text))
	switch {
	case strings.TrimSpace(l.Text) == "":
	case l.Stream == Stderr || !frame.Exists():
		t.stray = append(t.stray[max(0, len(t.stray)+1-keptStray):], clip(l.Text, 5*sampleLength))
		t.emit(&event.Diagnostic{Severity: event.Info, Code: string(l.Stream), Summary: l.Text, Raw: l.Text})
	default:
		signals := t.d.parse(frame)
		if signals == nil {
			t.emit(&event.UnknownFrame{Line: l.Text})
		}
		t.take(signals)
	}
}

func (t *tracker) take(signals []any) {
	for _, signal := range signals {
		if !t.takeWork(signal) {
			t.takeStatus(signal)
		}
	}
}

// takeWork reports whether the signal was something that the model did.
func (t *tracker) takeWork(signal any) bool {
	switch s := signal.(type) {
	case replying:
		if s.id != "" && !t.replies[s.id] {
			t.replies[s.id] = true
			t.inTurn = false
			t.produce()
			t.meter.begin(s)
		}
	case said:
		t.produce()
		t.say(string(s))
	case piece:
		t.produce()
		if s.alone && t.pieces.Len() < maxLineBytes {
			t.pieces.WriteString(s.text)
		}
		t.emit(&event.TextDelta{Text: s.text})
	case *event.ToolStarted:
		if _, known := t.open[s.Call.ID]; !known {
			t.produce()
			t.flush()
			t.open[s.Call.ID] = s.Call.Name
			t.text = ""
			t.emit(s)
		}
	case *event.ToolFinished:
		s.Tool = t.open[s.CallID]
		delete(t.open, s.CallID)
		// Where replies have ids, those tell the turns apart.
		t.inTurn = t.inTurn && len(t.replies) > 0
		t.emit(s)
	default:
		return false
	}
	return true
}

func (t *tracker) takeStatus(signal any) {
	switch s := signal.(type) {
	case wrote:
		t.meter.close(int64(s))
	case usingModel:
		t.meter.model = cmp.Or(string(s), t.meter.model)
	case totals:
		t.meter.take(s)
	case retrying:
		t.doubt = (*failure)(&s)
		t.retries = t.retries + 1
		t.emit(warning("retry", "a request failed: "+s.message, ""))
	case warned:
		t.doubt = (*failure)(&s)
		t.emit(warning("cli_error", s.message, ""))
	case failed:
		if t.failure == nil || t.failure.cause == event.AgentCrash && s.cause != event.AgentCrash {
			t.failure = (*failure)(&s)
		}
	case finished:
		t.flush()
		t.finished = true
		if s.text != "" && strings.TrimSpace(s.text) != t.text {
			t.say(s.text)
		}
	case *event.AgentSession:
		if s.Conversation != "" && s.Conversation != t.conversation {
			t.conversation = s.Conversation
			t.emit(s)
		}
	case *event.QuotaObserved:
		t.quota.merge(*s)
		t.emit(s)
	case event.Body:
		t.emit(s)
	}
}

// produce notes output of the model's, which shows that what went wrong before has passed.
func (t *tracker) produce() {
	t.finished = false
	t.failure = nil
	t.doubt = nil
	t.retries = 0
	if !t.inTurn {
		t.inTurn = true
		t.turns = t.turns + 1
		t.emit(&event.TurnStarted{})
	}
}

func (t *tracker) say(text string) {
	if text = strings.TrimSpace(text); text != "" {
		t.text = text
		model := priceName(t.d.agent, t.meter.model)
		message := event.Message{Role: event.Assistant, Model: model, Blocks: []event.Block{{Kind: event.TextBlock, Text: text}}}
		t.emit(&event.ModelReplied{Model: model, Purpose: event.ForWork, Message: message, Stop: event.Finished})
	}
}

// flush ends a message that came in pieces.
func (t *tracker) flush() {
	t.say(t.pieces.String())
	t.pieces.Reset()
}

// hopeless returns the failure that the CLI should not go on retrying. One retry of a rejected sign-in lets it renew a token.
func (t *tracker) hopeless(allowed int) *failure {
	if d := t.doubt; d != nil && (d.cause == event.AgentSignIn && t.retries > 1 || (d.cause == event.AgentQuota || d.endless) && t.retries > allowed) {
		return d
	}
	return nil
}

// ending is how one process ended.
type ending struct {
	outcome event.AgentOutcome
	failure
	// metered is set when all that it used has been reported.
	metered bool
}

// conclude decides the outcome from the frames and the exit code together. halted is why the process was told to end, if it was.
func (t *tracker) conclude(halted *ending, exitCode *int) ending {
	t.flush()
	t.meter.close(0)
	e := ending{outcome: event.AgentFailed}
	switch {
	case halted != nil:
		e = *halted
	case t.finished && t.failure == nil && exitCode != nil && *exitCode == 0:
		e.outcome = event.AgentCompleted
	default:
		e.failure = t.explain(exitCode)
	}
	refused := t.turns == 0 && e.outcome == event.AgentFailed && e.cause != event.AgentCrash && e.cause != event.AgentService
	// Told to end, Gemini CLI may print a result that leaves out the request under way.
	endedByItself := e.outcome == event.AgentCompleted || halted == nil && t.failure != nil && e.cause != event.AgentCrash || halted != nil && halted.metered
	e.metered = endedByItself && t.finished && t.meter.final || refused
	return e
}

func (t *tracker) explain(exitCode *int) failure {
	f := failure{cause: event.AgentCrash}
	stray := strings.Join(withoutStackFrames(t.stray), "\n")
	switch {
	case t.failure != nil && (t.failure.cause != event.AgentCrash || t.retries == 0):
		f = *t.failure
	case t.doubt != nil:
		f = *t.doubt
	}
	if guess := classify(0, stray); f.cause == event.AgentCrash && t.turns == 0 && guess.cause != event.AgentCrash {
		// Once a tool has run, these lines may hold anything that it read.
		f = guess
	}
	if exitCode == nil {
		f.message = cmp.Or(f.message, "its exit was not seen")
		return f
	}
	f.cause = cmp.Or(causeOfExit(t.d.agent, *exitCode), f.cause)
	if f.message == "" && t.finished {
		f.message = strings.TrimSpace(fmt.Sprintf("it exited with code %d\n%s", *exitCode, stray))
	} else if f.message == "" {
		f.message = strings.TrimSpace(fmt.Sprintf("it exited with code %d and gave no result\n%s", *exitCode, stray))
	}
	return f
}

// describe fills in what the run's last event says of this process.
func (t *tracker) describe(e ending, ended *event.AgentEnded) {
	ended.Outcome = e.outcome
	ended.Cause = e.cause
	ended.Detail = e.message
	ended.Text = t.text
	ended.Conversation = cmp.Or(t.conversation, ended.Conversation)
	ended.ResetsAt = time.Time{}
	if usd := t.meter.reportedUSD; usd != nil {
		ended.ReportedUSD = event.AddCost(cmp.Or(ended.ReportedUSD, new(float64)), usd)
	}
	if e.cause != event.AgentQuota {
		return
	}
	if w, reached := t.quota.Reached(100, t.meter.began); reached {
		ended.ResetsAt = w.ResetsAt
	} else if e.retryAfter > 0 {
		ended.ResetsAt = time.Now().Add(e.retryAfter).UTC()
	}
}

func withoutStackFrames(lines []string) (kept []string) {
	const most = 8
	for _, line := range lines {
		if !strings.HasPrefix(strings.TrimSpace(line), "at ") {
			kept = append(kept, line)
		}
	}
	return kept[max(0, len(kept)-most):]
}

// clip keeps that many characters.
func clip(text string, most int) string {
	for i := range text {
		most--
		if most < 0 {
			return text[:i]
		}
	}
	return text
}
