package engine

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/price"
)

// TestRandomRunsKeepEveryRule plays random blueprints in a random world. The simulator fails a run that does not
// end, the audit one that breaks a cap or sends a bad request, and chaos one that its journal does not reproduce.
// Raise -rapid.checks for a longer search; -rapid.seed repeats one.
func TestRandomRunsKeepEveryRule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := newDice(rapid.Uint64().Draw(t, "seed"))
		source, b := d.blueprint()
		w := &chaos{dice: d, blueprint: b, models: map[string]event.ModelInfo{}, patience: 4, faultPercent: pick(d, 0, 5, 30)}
		s := newSim(t, b, w.setup(), w)
		defer func() {
			if t.Failed() {
				t.Logf("%s\n%s", source, transcript(s.journal, nil))
			}
		}()
		s.drive()
	})
}

// chaos is a world of random replies, faults, crashes and resumes.
type chaos struct {
	*dice
	blueprint    *blueprint.Blueprint
	models       map[string]event.ModelInfo
	faultPercent int
	// patience is how many more messages and resumes the user has in them.
	patience int
	// twin is folded from a separate copy of the journal's first twinAt events, and is never asked what comes next.
	twin   *State
	twinAt int
	talks  map[string]*savedTalk
}

func (w *chaos) setup() event.Setup {
	setup := usualSetup(w.blueprint)
	setup.MaxCostUSD, setup.MaxTokens = pick(w.dice, 0.2, 1, 5), pick[int64](w.dice, 30_000, 300_000)
	setup.MaxIterations, setup.RetrySeconds = 1+w.IntN(12), pick(w.dice, 0.0, 600)
	setup.Attended, setup.Yes, setup.WaitForQuota = w.chance(60), w.chance(20), w.chance(50)
	setup.Scope, setup.Require = pick(w.dice, event.Full, event.Affected), pick(w.dice, "", "", event.Clean, event.Partial, event.Proven)
	setup.Accept, setup.Flags = w.some(20, string(event.Removed)), map[string]string{"worktree": pick(w.dice, "", "true")}
	w.cast(&setup)
	return setup
}

// compare holds the live state, which has just been asked for this effect, against a fold of the journal.
func (w *chaos) compare(s *sim, effect Effect) {
	for ; w.twinAt < len(s.journal); w.twinAt++ {
		e := s.stored(s.journal[w.twinAt])
		if w.twin != nil {
			w.twin.Apply(e)
		} else {
			var err error
			w.twin, err = New(e, ecosystem.IsCode)
			s.must(err)
		}
	}
	if !equal(s.state, w.twin, s.state, w.twin) {
		s.t.Fatalf("after %d events and a call of Next, the state differs from the journal's", len(s.journal))
	}
	other := s.state
	if w.chance(5) {
		other = s.replay()
	}
	if again := other.Next(); !equal(effect, again, s.state, other) {
		s.t.Fatalf("after %d events the next effect is both %+v and %+v", len(s.journal), effect, again)
	}
}

// equal compares two values that may refer to these states. It sets their code rules aside, as functions are never deeply equal.
func equal(a, b any, states ...*State) bool {
	defer setCodeRule(ecosystem.IsCode, states...)
	setCodeRule(nil, states...)
	return reflect.DeepEqual(a, b)
}

func setCodeRule(rule CodeRule, states ...*State) {
	for _, s := range states {
		s.isCode = rule
		for _, w := range s.running() {
			setCodeRule(rule, w.state)
		}
	}
}

func (w *chaos) interrupts(s *sim, effect Effect) bool {
	w.compare(s, effect)
	if w.chance(10) {
		s.now = s.now.Add(pick(w.dice, time.Second, time.Second, time.Minute, 5*time.Hour))
	}
	switch effect.(type) {
	case CallModel, RunTool, Sleep, AwaitAnswer, Delegate:
		if w.patience > 0 && w.chance(3) {
			w.message(s)
		}
	}
	if w.chance(1) {
		s.record(&event.RunEnded{Outcome: event.Outcome{Status: event.Stopped}})
		return true
	}
	return w.chance(2)
}

func (w *chaos) message(s *sim) {
	w.patience--
	s.record(&event.MessageReceived{Text: fmt.Sprint("Mind point ", len(s.journal), ".")})
}

func (w *chaos) resumes(s *sim) bool {
	w.compare(s, nil)
	w.patience--
	if w.patience < 0 {
		return false
	}
	s.setup.MaxCostUSD += pick(w.dice, 0, 0.5)
	s.setup.Attended = w.chance(70)
	if w.chance(15) {
		for _, stage := range w.blueprint.Stages {
			s.setup.Models[stage.Name] = []string{"c/other"}
		}
		clear(s.setup.Agents)
	}
	s.resume()
	if w.chance(60) {
		w.message(s)
	}
	return true
}

func (w *chaos) describe(name string) (event.ModelInfo, error) {
	if w.chance(w.faultPercent / 5) {
		return event.ModelInfo{}, &model.Error{Fault: pick(w.dice, event.FaultUnreachable, event.FaultModel), Message: "no description"}
	}
	if _, known := w.models[name]; !known {
		info := usualModel(name)
		info.Window, info.MaxOutput = pick(w.dice, 2048, 4096, 8192, 8192, 32_768, 200_000), pick(w.dice, 0, 500, 64_000)
		info.Price.Tiers = []price.Tier{{Above: 5000, Rates: price.Rates{Input: 20, CacheRead: 2, CacheWrite: 25, Output: 150}}}
		info.Price = pick(w.dice, info.Price, info.Price, info.Price, nil, &price.Price{})
		if info.Price == nil && w.chance(70) {
			info.AssumedPrice, info.SelfHosted = usualModel(name).Price, w.chance(30)
		}
		w.models[name] = info
	}
	return w.models[name], nil
}

func (w *chaos) reply(s *sim, r model.Request) (model.Reply, error) {
	// Each model counts the same text its own way, up to nearly twice the estimate.
	input := requestTokens(r) * (10 + 4*(len(r.Model)%3)) / 10
	if limit := w.models[r.Model].Window; input > limit {
		return model.Reply{}, &model.Error{Fault: event.FaultOverflow, Message: "too long", Window: pick(w.dice, 0, limit)}
	}
	if w.chance(w.faultPercent) {
		return model.Reply{}, &model.Error{
			Message: "a fault", Began: w.chance(20), RetryAfter: pick(w.dice, 0, 0, 2*time.Second, 5*time.Hour),
			Fault: pick(w.dice, event.FaultTransient, event.FaultTransient, event.FaultUnreachable, event.FaultAccess,
				event.FaultQuota, event.FaultModel, event.FaultOverflow, event.FaultReasoning, event.FaultRequest),
		}
	}
	reply := model.Reply{Stop: event.Finished, Message: event.Message{Blocks: w.blocks(s)}}
	if w.chance(8) {
		reply.Stop = pick(w.dice, event.CutOff, event.CutOff, event.Garbled, event.Refused)
	}
	return billed(reply, r, input), nil
}

func (w *chaos) blocks(s *sim) (blocks []event.Block) {
	if w.chance(30) {
		blocks = append(blocks, event.Block{Kind: event.ReasoningBlock, Text: fmt.Sprint(len(s.journal), w.filler())})
	}
	text, callPercent := pick(w.dice, "", " ", "Finished.", "Finished.", "Finished. "+w.filler()), 70
	if s.state.visit.stage.FanOut != nil && w.chance(60) {
		text, callPercent = w.items(), 10
	}
	if s.state.Purpose() == event.ForRouting {
		text, callPercent = pick(w.dice, "DONE", "not done", w.stageName(), w.stageName(), "Go to "+w.stageName()), 10
	}
	blocks = append(blocks, event.Block{Kind: event.TextBlock, Text: text})
	for ; w.chance(callPercent); callPercent = 35 {
		name := pick(w.dice, tool.Names()...)
		if granted := s.state.visit.stage.Tools; len(granted) > 0 && w.chance(90) {
			name = pick(w.dice, granted...)
		}
		subject := pick(w.dice, "a.go", "a.go", "b.go", "new.go", "{broken")
		if tool.Remembers(name) {
			subject = pick(w.dice, w.blueprint.Regions...).Name + " " + w.filler()
		}
		if tool.Asks(name) || name == tool.ContextRead {
			subject = pick(w.dice, "{}", fmt.Sprintf(`{"prompt":"Which?","options":["yes","no"],"content":"Draft","region":%q}`, pick(w.dice, w.blueprint.Regions...).Name))
		}
		if name == tool.FanOut {
			subject = `{"items":` + w.items() + "}"
		}
		if name == tool.Verdict {
			subject = pick(w.dice, "approve", "approve", "request_changes", "block", "perhaps",
				`{"verdict":"approve","findings":[{"severity":"P1"}]}`, `{"verdict":"approve","accept":[{"id":"skipped","reason":"asked"},{"id":"regression","reason":"no"}]}`)
		}
		blocks = append(blocks, s.callBlock(name+" "+subject))
	}
	return blocks
}

func (w *chaos) items() string {
	return pick(w.dice, `[]`, `[{"id":"a"}]`, `[{"id":"a","context":{}}]`, `[{"id":"a","context":{}},{"id":2,"context":"Two"},{"id":"c","context":{"n":3}}]`)
}

func (w *chaos) first(jobs Delegate) Job { return pick(w.dice, jobs...) }

func (w *chaos) stageName() string { return pick(w.dice, w.blueprint.Stages...).Name }

func (w *chaos) filler() string { return strings.Repeat("~", pick(w.dice, 0, 20, 20, 300, 1500, 6000)) }

func (w *chaos) run(s *sim, t RunTool) tool.Outcome {
	if t.Call.Name == tool.Bash && w.chance(30) {
		s.disk[pick(w.dice, "a.go", "new.go")]++
	}
	return s.outcome(t.Call, w.filler(), w.chance(25))
}

func (w *chaos) prove() []string {
	return append(w.some(15, "removed", "skipped", "regression", "unverified", "untested", "hollow", "gap"), w.some(60, "proven", "affected")...)
}

func (*chaos) strayWrite(Effect) bool { return false }

func (w *chaos) hookRewrites() bool { return w.chance(20) }

func (w *chaos) answer(event.QuestionAsked) *event.QuestionAnswered {
	if w.chance(15) {
		return &event.QuestionAnswered{Unanswered: true}
	}
	if w.chance(10) {
		return &event.QuestionAnswered{Answer: "yes", SetAside: true}
	}
	return &event.QuestionAnswered{Answer: pick(w.dice, "", "", "yes", "always", "no", "Try another way.")}
}
