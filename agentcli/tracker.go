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
	// keptOtherLines is how many of the last lines that were no frames explain a crash.
	keptOtherLines = 30
	sampleLength   = 200
)

// tracker folds one process's output into events, and into what decides its outcome. It does no I/O.
type tracker struct {
	cli   *descriptor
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
	// failure stands until the model produces something; lastError is the newest error that may be a mere warning.
	failure, lastError *failure
	// retries counts failed requests in a row.
	retries    int
	otherLines []string
	quota      Quota
}

func newTracker(d *descriptor, model string, prices price.Overrides, began time.Time, emit func(event.Body)) *tracker {
	return &tracker{
		cli: d, emit: emit, meter: meter{agent: d.agent, prices: prices, began: began, emit: emit, model: model},
		replies: map[string]bool{}, open: map[string]string{},
	}
}

// parseFrame returns a JSON object, or else the zero result. The standard library's check bounds the nesting.
func parseFrame(text []byte) gjson.Result {
	text = bytes.TrimSpace(text)
	if !bytes.HasPrefix(text, []byte("{")) || !json.Valid(text) {
		return gjson.Result{}
	}
	return gjson.ParseBytes(text)
}

func (t *tracker) read(l Line) {
	frame := parseFrame([]byte(l.Text))
	switch {
	case strings.TrimSpace(l.Text) == "":
	case l.Stream == Stderr || !frame.Exists():
		t.otherLines = append(t.otherLines[max(0, len(t.otherLines)+1-keptOtherLines):], clip(l.Text, 5*sampleLength))
		t.emit(&event.Diagnostic{Severity: event.Info, Code: string(l.Stream), Summary: l.Text, Raw: l.Text})
	default:
		signals := t.cli.parse(frame)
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

// takeWork handles a signal for something that the model did, and reports false for any other.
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
		t.lastError = (*failure)(&s)
		t.retries++
		t.emit(warning("retry", "a request failed: "+s.message, ""))
	case warned:
		t.lastError = (*failure)(&s)
		t.emit(warning("cli_error", s.message, ""))
	case failed:
		// The first failure stands, unless it has no known cause and this one has.
		if t.failure == nil || (t.failure.cause == event.AgentCrash && s.cause != event.AgentCrash) {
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
	t.lastError = nil
	t.retries = 0
	if !t.inTurn {
		t.inTurn = true
		t.turns++
		t.emit(&event.TurnStarted{})
	}
}

func (t *tracker) say(text string) {
	text = strings.TrimSpace(text)
	if text != "" {
		t.text = text
		model := priceName(t.cli.agent, t.meter.model)
		message := event.Message{Role: event.Assistant, Model: model, Blocks: []event.Block{{Kind: event.TextBlock, Text: text}}}
		t.emit(&event.ModelReplied{Model: model, Purpose: event.ForWork, Message: message, Stop: event.Finished})
	}
}

// flush ends a message that came in pieces.
func (t *tracker) flush() {
	t.say(t.pieces.String())
	t.pieces.Reset()
}

// failureToStopOn returns the failure that the CLI should not go on retrying. One retry of a rejected sign-in lets it renew a token.
func (t *tracker) failureToStopOn(allowed int) *failure {
	last := t.lastError
	if last == nil {
		return nil
	}
	signInRejected := last.cause == event.AgentSignIn && t.retries > 1
	wouldNeverStop := last.cause == event.AgentQuota || last.endless
	if signInRejected || (wouldNeverStop && t.retries > allowed) {
		return last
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
	e.metered = t.isFullyMetered(e, halted)
	return e
}

// isFullyMetered reports whether all that the process used has been reported.
func (t *tracker) isFullyMetered(e ending, halted *ending) bool {
	refusedAtOnce := t.turns == 0 && e.outcome == event.AgentFailed && e.cause != event.AgentCrash && e.cause != event.AgentService
	switch {
	case refusedAtOnce:
		return true // it used nothing
	case !t.finished || !t.meter.final:
		return false
	case e.outcome == event.AgentCompleted:
		return true
	case halted != nil:
		// Told to end, Gemini CLI may print a result that leaves out the request under way.
		return halted.metered
	}
	return t.failure != nil && e.cause != event.AgentCrash
}

// explain finds the likeliest cause of a process's failure, from its errors, its other output and its exit code.
func (t *tracker) explain(exitCode *int) failure {
	f := failure{cause: event.AgentCrash}
	otherLines := strings.Join(withoutStackFrames(t.otherLines), "\n")
	switch {
	case t.failure != nil && (t.failure.cause != event.AgentCrash || t.retries == 0):
		f = *t.failure
	case t.lastError != nil:
		f = *t.lastError
	}
	if guess := classify(0, otherLines); f.cause == event.AgentCrash && t.turns == 0 && guess.cause != event.AgentCrash {
		// Once a tool has run, these lines may hold anything that it read.
		f = guess
	}
	if exitCode == nil {
		f.message = cmp.Or(f.message, "its exit was not seen")
		return f
	}
	f.cause = cmp.Or(causeOfExit(t.cli.agent, *exitCode), f.cause)
	if f.message == "" && t.finished {
		f.message = strings.TrimSpace(fmt.Sprintf("it exited with code %d\n%s", *exitCode, otherLines))
	} else if f.message == "" {
		f.message = strings.TrimSpace(fmt.Sprintf("it exited with code %d and gave no result\n%s", *exitCode, otherLines))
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

// clip cuts a text to at most that many characters.
func clip(text string, most int) string {
	for i := range text {
		most--
		if most < 0 {
			return text[:i]
		}
	}
	return text
}
