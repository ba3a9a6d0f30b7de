package screen

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/price"
)

const redrawInterval = 100 * time.Millisecond

// statusWidth is the most characters that the status line gives to what the run is doing.
const statusWidth = 140

// Live shows a run as it goes. On a terminal it keeps a status line below the log. It is safe for concurrent use.
type Live struct {
	transcript   *Transcript
	began        time.Time
	removeStatus func()

	// mu guards the rest.
	mu                     sync.Mutex
	stage, activity, agent string
	received               int
	proving                bool
	spent                  *float64
	limit                  float64
	// attempts has the newest report of each, by its run.
	attempts map[string]event.Attempt
}

// NewLive starts a display. A resumed run gives its receipt so far, so that time and cost go on from there.
func NewLive(transcript *Transcript, before *event.Receipt) *Live {
	l := &Live{transcript: transcript, began: time.Now(), spent: new(float64), attempts: map[string]event.Attempt{}}
	if before != nil {
		l.began = l.began.Add(-time.Duration(before.Seconds * float64(time.Second)))
		l.spent = before.CostUSD
		for _, a := range before.Attempts {
			l.attempts[a.Run] = a
		}
		if n := len(before.Stages); n > 0 {
			l.stage = before.Stages[n-1]
		}
	}
	l.removeStatus = transcript.out.terminal.showStatus(redrawInterval, l.status)
	return l
}

// Event shows one event. Only one goroutine may call it at a time.
func (l *Live) Event(e event.Event) {
	l.mu.Lock()
	l.follow(e)
	l.mu.Unlock()
	_ = l.transcript.Write(e) // the run goes on without its progress
}

func (l *Live) follow(e event.Event) {
	switch b := e.Body.(type) {
	case *event.RunStarted:
		l.limit = b.Setup.MaxCostUSD
	case *event.RunResumed:
		l.limit = b.Setup.MaxCostUSD
	case *event.StageEntered:
		l.stage = b.Stage
	case *event.ModelRequested:
		l.activity = "waiting for the model"
		l.received = 0
		if b.Purpose == event.ForSummary {
			l.activity = "summarising"
		}
	case *event.ModelReplied:
		if l.agent == "" {
			l.spent = event.AddCost(l.spent, b.CostUSD)
		}
	case *event.AgentRequested:
		l.agent = b.Agent
		l.activity = "waiting for " + b.Agent
	case *event.UsageReported:
		l.spent = event.AddCost(l.spent, b.CostUSD)
	case *event.AgentEnded:
		l.agent = ""
		if b.Usage == nil {
			l.spent = nil
		}
	case *event.ModelFailed:
		if b.Usage != nil {
			l.spent = event.AddCost(l.spent, b.CostUSD)
		}
	case *event.WaitStarted:
		l.activity = "waiting until " + b.Until.Local().Format(time.TimeOnly)
	case *event.ToolStarted:
		l.activity = b.Call.Name + " " + prose.CallSubject(b)
	case *event.ProofStarted:
		l.activity = "running the checks"
		l.proving = true
	case *event.ProofFinished:
		l.proving = false
	case *event.AttemptsStarted:
		l.activity = "starting the attempts"
	case *event.AttemptReported:
		l.followAttempt(b.Attempt)
	case *event.WorkerEvent:
		_, e.Body = event.Unwrap(b)
		switch e.Body.(type) {
		case *event.ModelRequested, *event.ModelReplied, *event.ModelFailed, *event.ToolStarted:
			l.follow(e)
		}
	}
}

// followAttempt counts what an attempt has cost since its last report, and shows how far each has got.
func (l *Live) followAttempt(a event.Attempt) {
	l.spent = event.AddCost(l.spent, a.CostUSD())
	if counted := l.attempts[a.Run].CostUSD(); l.spent != nil && counted != nil {
		l.spent = new(*l.spent - *counted)
	}
	l.attempts[a.Run] = a
	var working []string
	for _, run := range slices.Sorted(maps.Keys(l.attempts)) {
		if each := l.attempts[run]; each.Status == event.Running {
			working = append(working, fmt.Sprintf("%s at turn %d", run, each.Turns))
		}
	}
	l.activity = cmp.Or(strings.Join(working, ", "), "comparing the attempts")
}

// Progress shows that a reply is arriving.
func (l *Live) Progress(p model.Progress) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.received += len(p.Text)
	switch p.Kind {
	case event.ReasoningBlock:
		l.activity = "thinking"
	case event.CallBlock:
		l.activity = fmt.Sprintf("writing a call to %s (%s bytes)", p.Tool, prose.Tokens(int64(l.received)))
	default:
		l.activity = "writing"
	}
}

// Checking shows what a proof is running. The baseline, which runs behind the model's work, is not shown.
func (l *Live) Checking(step string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.proving {
		l.activity = step
	}
}

// Close removes the status line.
func (l *Live) Close() { l.removeStatus() }

// status returns no row until a stage has begun.
func (l *Live) status() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stage == "" {
		return nil
	}
	cost := "cost unknown"
	if l.spent != nil {
		cost = price.Format(*l.spent) + " of " + price.Format(l.limit)
	}
	elapsed := time.Since(l.began)
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	frame := frames[int(elapsed/redrawInterval)%len(frames)]
	parts := []string{prose.Line(l.stage, 40), elapsed.Round(time.Second).String(), cost, prose.Line(l.activity, statusWidth)}
	return []string{string(frame) + " " + strings.Join(parts, " · ")}
}
