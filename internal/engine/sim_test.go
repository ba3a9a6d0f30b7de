package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/host/blueprintfile"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/price"
)

const (
	simTask  = "Fix the cart."
	simModel = "a/big"
	// maxEffects is far more than any scenario or generated run needs, so reaching it means a loop.
	maxEffects = 20_000
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// world decides all that lies outside the engine. A new effect gets a method here and a case in sim.perform.
type world interface {
	// interrupts may deliver messages or let time pass during an effect. It reports whether the process dies.
	interrupts(*sim, Effect) bool
	describe(name string) (event.ModelInfo, error)
	reply(*sim, model.Request) (model.Reply, error)
	run(*sim, RunTool) tool.Outcome
	// invoke records the events of an agent CLI.
	invoke(*sim, RunAgent)
	answer(event.QuestionAsked) *event.QuestionAnswered
	// prove gives the kinds of finding, or the verdict of a proof with none.
	prove() []string
	// hookRewrites reports whether a commit changes a file.
	hookRewrites() bool
	// strayWrite reports whether something besides the model changes a file before a proof, a commit or an ending.
	strayWrite(Effect) bool
	// first picks the job that finishes next.
	first(Delegate) Job
	// resumes is asked of a run at rest, and reports whether it took the run up again.
	resumes(*sim) bool
}

// sim drives a run in memory, and holds every event and request to the rules of an audit.
type sim struct {
	t       tester
	world   world
	setup   event.Setup
	state   *State
	journal []event.Event
	audit   *audit
	now     time.Time
	// disk holds a version for each file written; recorded is the disk at the last checkpoint.
	disk, recorded map[string]int
	calls          int
	// halt is a reason from outside the engine to end the run.
	halt *event.Outcome
	// root is set while a worker's job is performed. state is then that worker, and items lead to it.
	root  *State
	items []string
}

func parseBlueprint(source string) (*blueprint.Blueprint, error) {
	if !strings.Contains(source, "[agent]") {
		source += "[agent]\n"
	}
	b, findings := blueprint.Parse(blueprintfile.Disk{}, "test.toml", []byte(source))
	return b, findings.RunError()
}

func usualSetup(b *blueprint.Blueprint) event.Setup {
	setup := event.Setup{
		Models: map[string][]string{}, Summarizer: b.Compaction.Model,
		MaxCostUSD: 100, MaxTokens: 10_000_000, MaxIterations: 50, RetrySeconds: 600,
		Permissions: map[string]event.Permission{tool.Bash: event.Allow, tool.WriteFile: event.Allow, tool.EditFile: event.Allow},
	}
	for _, stage := range b.Stages {
		setup.Models[stage.Name] = stage.Models
		if len(stage.Models) == 0 {
			setup.Models[stage.Name] = []string{simModel}
		}
	}
	return setup
}

func usualModel(name string) event.ModelInfo {
	return event.ModelInfo{Name: name, Window: 200_000, MaxOutput: 1200, Price: &price.Price{Rates: price.Rates{Input: 10, CacheRead: 1, CacheWrite: 10, Output: 100}}}
}

func newSim(t tester, b *blueprint.Blueprint, setup event.Setup, w world) *sim {
	s := &sim{t: t, world: w, setup: setup, now: time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC), disk: map[string]int{}}
	s.audit = newAudit(t, b)
	definition, err := json.Marshal(b)
	s.must(err)
	started := &event.RunStarted{Task: simTask, Dir: "/repo", Platform: "linux", Definition: definition, Setup: setup}
	if setup.Flags["worktree"] != "" {
		started.Worktree = new(event.Worktree)
	}
	if random, ok := w.(*chaos); ok {
		started.Lane = random.laneRules()
	}
	s.record(started)
	return s
}

func (s *sim) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%v", err)
	}
}

// stored returns the event as it is read back from a journal.
func (s *sim) stored(e event.Event) (back event.Event) {
	data, err := e.MarshalJSON()
	s.must(err)
	s.must(back.UnmarshalJSON(data))
	return back
}

func (s *sim) record(bodies ...event.Body) {
	for _, body := range bodies {
		e := s.stored(event.Event{Run: "r1", Seq: int64(len(s.journal) + 1), Time: s.now, Body: event.Wrap(s.items, body)})
		s.journal = append(s.journal, e)
		s.audit.event(e)
		if s.state == nil {
			s.state = s.replay()
		} else {
			cmp.Or(s.root, s.state).Apply(e)
		}
	}
}

func (s *sim) replay() *State {
	state, err := Replay(s.journal, ecosystem.IsCode)
	s.must(err)
	return state
}

// resume goes on from the journal alone, as a new process does.
func (s *sim) resume() {
	s.state = s.replay()
	s.halt = nil
	s.record(&event.RunResumed{Setup: s.setup})
	if s.state.Tree() != "" && !maps.Equal(s.disk, s.recorded) {
		s.snapshot()
	}
}

func (s *sim) drive() {
	for range maxEffects {
		if s.halt != nil {
			s.end(End(*s.halt))
		}
		effect := s.state.Next()
		if call, ok := effect.(CallModel); ok {
			s.audit.request(call.Request, s.state.Purpose())
		}
		switch {
		case effect == nil:
			if !s.world.resumes(s) {
				return
			}
		case s.world.interrupts(s, effect):
			s.resume()
		default:
			s.perform(effect)
		}
	}
	s.t.Fatalf("the run has not ended after %d effects; it is at:\n%s", maxEffects, transcript(s.journal[len(s.journal)-20:], nil))
}

func (s *sim) perform(effect Effect) {
	switch e := effect.(type) {
	case Record:
		s.record(e...)
	case Describe:
		if info, err := s.world.describe(e.Model); err != nil {
			s.record(s.state.Failed(e.Model, e.Purpose, err))
		} else {
			s.record(&event.ModelDescribed{Model: info})
		}
	case Seed:
		s.record(&event.RegionWritten{Region: e.Region.Name, Source: event.FromSeed, Text: window.CutEnd(expand(e.Region.Seed.Literal), e.Limit)})
	case CallModel:
		if reply, err := s.world.reply(s, e.Request); err != nil {
			s.record(s.state.Failed(e.Request.Model, s.state.Purpose(), err))
		} else {
			s.record(s.state.Replied(reply))
		}
	case RunTool:
		s.audit.ran(e.Call)
		disk := maps.Clone(s.disk)
		out := s.world.run(s, e)
		if e.Briefing != 0 {
			s.disk = disk
		}
		out.Text = window.CutMiddle(out.Text, e.Limit)
		s.record(s.state.Finished(out, !maps.Equal(s.disk, s.recorded)))
	case Claim, CheckRed, RunTutorial:
		s.record(s.world.(*chaos).checkLane(s, e))
	case RunAgent:
		s.world.invoke(s, e)
	case Delegate:
		s.audit.require(len(e) > 0, "the run waits for workers that have nothing to do")
		job := s.world.first(e)
		s.root, s.state, s.items = s.state, job.Worker, job.Items
		s.perform(job.Effect)
		s.root, s.state, s.items = nil, s.root, nil
	case Prove:
		if s.filesStay(s.world.strayWrite(e)) {
			s.prove(e)
		}
	case Brief:
		s.record(s.state.Briefed(e, s.patch()))
	case Commit:
		if s.filesStay(s.world.strayWrite(e)) && s.filesStay(s.world.hookRewrites()) {
			s.record(&event.Committed{Commit: "c1", Tree: s.state.Tree()})
		}
	case Snapshot:
		s.snapshot()
	case Sleep:
		s.now = s.now.Add(max(e.Until.Sub(s.now), 0))
		s.record(&event.WaitEnded{})
	case AwaitAnswer:
		answer := s.world.answer(e.Question)
		if answer.SetAside {
			s.record(&event.MessageReceived{Text: answer.Answer})
			answer = s.state.SetAside(answer.Answer)
		}
		s.record(answer)
	case End:
		s.end(e)
	default:
		s.t.Fatalf("the simulator cannot perform %T", effect)
	}
}

// lastSnapshot records the files as a driver does once the model's processes have ended. It returns the tree from before.
func (s *sim) lastSnapshot(strayWrite bool) (decidedOn string) {
	decidedOn = s.state.Tree()
	if strayWrite {
		s.disk["formatted"]++
		s.snapshot()
	}
	return decidedOn
}

// filesStay reports whether the files are still those that the engine decided on, and halts a run whose files never are.
func (s *sim) filesStay(strayWrite bool) bool {
	decidedOn := s.lastSnapshot(strayWrite)
	if err := s.state.Unsettled(decidedOn); err != nil {
		s.halt = &event.Outcome{Status: event.Failed, Cause: event.CauseWorkspace, Reason: err.Error()}
	}
	return s.state.Tree() == decidedOn
}

func (s *sim) end(e End) {
	outcome := event.Outcome(e)
	decidedOn := s.lastSnapshot(s.world.strayWrite(e))
	if s.state.MustLookAgain(decidedOn, outcome, s.halt != nil) {
		return
	}
	if err := s.state.Unsettled(decidedOn); err != nil && outcome.Status == event.Succeeded {
		outcome = event.Outcome{Status: event.Failed, Cause: event.CauseWorkspace, Reason: err.Error()}
	}
	s.halt = nil
	if outcome.Status == event.Waiting {
		s.record(&event.RunWaiting{Cause: outcome.Cause, Reason: outcome.Reason})
	} else {
		s.record(&event.RunEnded{Outcome: outcome})
	}
}

// prove gives each finding its kind as its id.
func (s *sim) prove(e Prove) {
	p := event.Proof{Verdict: event.Clean, Tree: s.state.Tree(), Scope: event.Full}
	for _, word := range s.world.prove() {
		switch kind := event.FindingKind(word); {
		case word == "affected":
			p.Scope = e.Scope
		case word == string(event.Proven):
			p.Proving = []string{"TestCart"}
		case word == string(event.Unverified):
			p.Verdict = event.Unverified
		case strings.HasPrefix(word, "not-run:"):
			file := strings.TrimPrefix(word, "not-run:")
			p.Findings = append(p.Findings, event.Finding{ID: "idle", Kind: event.NotRun, File: file, Message: "TestCart could not be run.", Reaches: file != ""})
		case kind == event.Untested:
			p.Findings = append(p.Findings, event.Finding{ID: "main", Kind: kind, File: "a", Line: 9, Message: "No test runs main."})
		case kind == event.Hollow:
			detail := "a:1: with Total emptied, it passes\na:2: with `+` made `-`, it passes\na:3: with 0 made 1, it passes\n"
			p.Findings = append(p.Findings, event.Finding{ID: word, Kind: kind, File: "a_test", Line: 4, Message: "TestTotal checks nothing.", Detail: detail})
		case word == "gap":
			gap := event.Gap{Kind: event.Unnoticed, File: "a", Line: 7, EndLine: 7, Message: "with `<=` made `<`, no test fails"}
			p.Strength = &event.Strength{Lines: 3, Reached: 3, Breakages: 2, Noticed: 1, Gaps: []event.Gap{gap}}
		case kind.Fails() || kind.Suspect():
			p.Findings = append(p.Findings, event.Finding{ID: word, Kind: kind, Message: "Noticed."})
		}
	}
	switch {
	case slices.ContainsFunc(p.Findings, func(f event.Finding) bool { return f.Kind.Fails() }):
		p.Verdict = event.ProofFailed
	case len(p.Blocking()) > 0:
		p.Verdict = event.Suspect
	case p.Unchecked():
		p.Verdict = event.Unverified
	case len(p.Proving) > 0 && slices.ContainsFunc(p.Findings, event.Finding.LeavesUntested):
		p.Verdict = event.Partial
	case len(p.Proving) > 0:
		p.Verdict = event.Proven
	}
	s.record(&event.ProofStarted{Tree: p.Tree, Scope: e.Scope, Claim: e.Claim}, &event.ProofFinished{Proof: p})
}

// patch has 1,000 bytes for each time that a file was written.
func (s *sim) patch() (patch string) {
	for _, path := range slices.Sorted(maps.Keys(s.disk)) {
		patch += fmt.Sprintf("diff --git %s\n+%s\n", path, strings.Repeat("~", 1000*s.disk[path]))
	}
	return patch
}

// snapshot records the disk. Every file is tracked unless its name begins with "new".
func (s *sim) snapshot() {
	c := &event.Checkpoint{Tree: fmt.Sprint(s.disk), Covers: int64(len(s.journal))}
	for _, path := range slices.Sorted(maps.Keys(s.disk)) {
		if before, after := s.recorded[path], s.disk[path]; before != after {
			c.Changes = append(c.Changes, event.Change{Path: path, Before: fmt.Sprint(before), After: fmt.Sprint(after), Tracked: !strings.HasPrefix(path, "new")})
		}
	}
	s.recorded = maps.Clone(s.disk)
	s.record(c)
}

// outcome is what a tool gives for that text. A write that does not fail changes its file.
func (s *sim) outcome(call event.Call, text string, failed bool) tool.Outcome {
	out := tool.Outcome{Text: text, Failed: failed}
	name := tool.Canonical(call.Name)
	if name == tool.Bash {
		out.ExitCode = new(0)
		if failed {
			out.ExitCode = new(1)
		}
		return out
	}
	if name == tool.SubmitOutput && !failed {
		out.Output = &event.Output{Content: string(call.Args)}
	}
	out.Path, out.Missing = tool.Subject(call), failed && name == tool.ReadFile
	if tool.Writes(name) && !failed {
		s.disk[out.Path]++
	}
	return out
}

// callBlock reads "TOOL SUBJECT", "context_write REGION TEXT" or "TOOL {JSON}".
func (s *sim) callBlock(text string) event.Block {
	name, rest, _ := strings.Cut(text, " ")
	args := map[string]string{"path": rest}
	switch tool.Canonical(name) {
	case tool.Bash:
		args = map[string]string{"command": rest}
	case tool.AskUserConfirm:
		args = map[string]string{"prompt": rest}
	case tool.Search:
		args = map[string]string{"pattern": rest}
	case tool.Verdict:
		args = map[string]string{"verdict": rest, "summary": "Judged."}
	case tool.GiveUp:
		args = map[string]string{"reason": rest}
	case tool.ContextWrite, tool.ContextAppend:
		region, content, _ := strings.Cut(rest, " ")
		args = map[string]string{"region": region, "content": content}
	}
	data, err := json.Marshal(args)
	s.must(err)
	s.calls++
	call := &event.Call{ID: fmt.Sprint("c", s.calls), Name: name, Args: data}
	if strings.HasPrefix(rest, "{") {
		call.Args = json.RawMessage(rest)
		if !json.Valid(call.Args) {
			call.Args, call.Malformed = json.RawMessage("{}"), rest
		}
	}
	return event.Block{Kind: event.CallBlock, Call: call}
}

func requestTokens(r model.Request) int {
	total := window.Tokens(r.System)
	for _, spec := range r.Tools {
		total += window.Tokens(spec.Description) + window.Tokens(string(spec.Schema))
	}
	for _, m := range r.Messages {
		total += window.MessageTokens(m)
	}
	return total
}

// billed gives a reply its honest usage: never more output than was allowed.
func billed(reply model.Reply, r model.Request, input int) model.Reply {
	output := window.MessageTokens(reply.Message)
	if output > r.MaxOutput || reply.Stop == event.CutOff {
		output, reply.Stop = r.MaxOutput, event.CutOff
	}
	reply.Usage = &event.Usage{Input: int64(input), Output: int64(output)}
	return reply
}
