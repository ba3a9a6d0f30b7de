package screen

import (
	"cmp"
	"fmt"
	"io"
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

const (
	redrawInterval = 100 * time.Millisecond
	eraseLine      = "\r\x1b[K"
	// With wrapping off, a status of wide characters is cut instead of scrolling.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
)

// statusWidth is the most characters that the status line gives to what the run is doing.
const statusWidth = 140

// Live shows a run as it goes. On a terminal it keeps a status line below the log. It is safe for concurrent use.
type Live struct {
	mu    sync.Mutex
	out   io.Writer
	log   prose.Log
	began time.Time
	// drawn is set while the status line is on the screen.
	drawn bool
	// statusOff is set while the status line must stay off: during a question, and after Close.
	statusOff bool
	stop      chan struct{}

	stage, activity, agent string
	received               int
	proving                bool
	spent                  *float64
	limit                  float64
	// attempts has the newest report of each, by its run.
	attempts map[string]event.Attempt
}

// NewLive starts a display. A resumed run gives its receipt so far, so that time and cost go on from there.
func NewLive(out io.Writer, style prose.Style, before *event.Receipt) *Live {
	l := &Live{out: out, log: prose.Log{Style: style}, began: time.Now(), spent: new(float64), stop: make(chan struct{}), attempts: map[string]event.Attempt{}}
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
	if style {
		go l.animate()
	}
	return l
}

// Event shows one event.
func (l *Live) Event(e event.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.follow(e)
	if lines := l.log.Lines(e); lines != "" {
		l.erase()
		fmt.Fprintln(l.out, lines)
	}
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
	case *event.QuestionAsked:
		l.statusOff = true
	case *event.QuestionAnswered:
		l.statusOff = false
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

// Prompt writes text that an answer is typed after, and keeps the status line away until that has come.
func (l *Live) Prompt(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.statusOff = true
	l.erase()
	fmt.Fprint(l.out, text)
}

// Close removes the status line.
func (l *Live) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.stop)
	l.statusOff = true
	l.erase()
}

func (l *Live) erase() {
	if l.drawn {
		fmt.Fprint(l.out, eraseLine)
		l.drawn = false
	}
}

func (l *Live) animate() {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	ticker := time.NewTicker(redrawInterval)
	defer ticker.Stop()
	for i := 0; ; i++ {
		select {
		case <-l.stop:
			return
		case <-ticker.C:
			l.draw(frames[i%len(frames)])
		}
	}
}

func (l *Live) draw(frame rune) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.statusOff || l.stage == "" {
		return
	}
	cost := "cost unknown"
	if l.spent != nil {
		cost = price.Format(*l.spent) + " of " + price.Format(l.limit)
	}
	status := strings.Join([]string{prose.Line(l.stage, 40), time.Since(l.began).Round(time.Second).String(), cost, prose.Line(l.activity, statusWidth)}, " · ")
	// Three columns are left free for the ^C that the terminal echoes.
	fmt.Fprint(l.out, eraseLine+wrapOff+prose.Line(string(frame)+" "+status, columns(l.out)-3)+wrapOn)
	l.drawn = true
}
