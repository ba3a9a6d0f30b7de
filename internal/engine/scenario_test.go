package engine

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/tool"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata")

// TestScenarios plays each script of each archive; testdata/README.md gives the format.
func TestScenarios(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) { playArchive(t, path) })
	}
}

func playArchive(t *testing.T, path string) {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var source string
	updated := &txtar.Archive{Comment: archive.Comment}
	for i, f := range archive.Files {
		switch f.Name {
		case "want":
		case "blueprint":
			source, updated.Files = string(f.Data), append(updated.Files, f)
		default:
			var want, got string
			if next := archive.Files[i+1:]; len(next) > 0 && next[0].Name == "want" {
				want, got = string(next[0].Data), string(next[0].Data)
			}
			t.Run(f.Name, func(t *testing.T) {
				got = play(t, source, string(f.Data))
				if diff := cmp.Diff(want, got); diff != "" && !*update {
					t.Errorf("transcript (-want +got):\n%s", diff)
				}
			})
			updated.Files = append(updated.Files, f, txtar.File{Name: "want", Data: []byte(got)})
		}
	}
	if *update {
		if err := os.WriteFile(path, txtar.Format(updated), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func play(t *testing.T, source, lines string) string {
	b, err := parseBlueprint(source)
	if err != nil {
		t.Fatal(err)
	}
	w := &script{t: t, models: map[string]event.ModelInfo{}, shown: map[int64]string{}}
	for line := range strings.Lines(lines) {
		count, rest, _ := strings.Cut(strings.TrimSpace(line), "* ")
		if n, err := strconv.Atoi(count); err == nil {
			w.steps = append(w.steps, slices.Repeat(strings.Split(rest, "; "), n)...)
		} else if line = strings.TrimSpace(line); line != "" {
			w.steps = append(w.steps, strings.Split(line, "; ")...)
		}
	}
	setup := usualSetup(b)
	w.configure(&setup)
	s := newSim(t, b, setup, w)
	defer func() {
		if t.Failed() {
			t.Logf("so far:\n%s", transcript(s.journal, w.shown))
		}
	}()
	s.drive()
	if len(w.steps) > 0 {
		t.Fatalf("the run ended before %q", w.steps)
	}
	return transcript(s.journal, w.shown)
}

// script is a world that follows a list of steps.
type script struct {
	t      testing.TB
	steps  []string
	models map[string]event.ModelInfo
	shown  map[int64]string
}

// take consumes the next step if it has that verb.
func (w *script) take(verb string) (rest string, ok bool) {
	if len(w.steps) == 0 {
		return "", false
	}
	first, rest, _ := strings.Cut(w.steps[0], " ")
	if first != verb {
		return "", false
	}
	w.steps = w.steps[1:]
	return expand(rest), true
}

func (w *script) decode(text string, into any) {
	if text == "" {
		return
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		w.t.Fatalf("%s: %v", text, err)
	}
}

func (w *script) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		w.t.Fatal(err)
	}
	return d
}

func (w *script) configure(setup *event.Setup) {
	text, _ := w.take("setup")
	w.decode(text, setup)
	for text, ok := w.take("model"); ok; text, ok = w.take("model") {
		name, changes, _ := strings.Cut(text, " ")
		info := usualModel(name)
		w.decode(changes, &info)
		w.models[name] = info
	}
}

func (w *script) interrupts(s *sim, effect Effect) bool {
	switch effect.(type) {
	case CallModel, RunTool, AwaitAnswer, Delegate:
	default:
		if text, ok := w.take("message-now"); ok {
			s.record(&event.MessageReceived{Text: text})
		}
		if _, ok := w.take("time-out"); ok {
			s.halt = &event.Outcome{Status: event.Failed, Cause: event.CauseTimeout, Reason: "the time ran out"}
		}
		_, dies := w.take("crash-now")
		return dies
	}
	w.meanwhile(s)
	_, dies := w.take("crash")
	if dies {
		w.meanwhile(s)
	}
	return dies
}

func (w *script) meanwhile(s *sim) {
	for {
		if text, ok := w.take("message"); ok {
			s.record(&event.MessageReceived{Text: text})
		} else if text, ok := w.take("baseline"); ok {
			s.record(&event.Notice{Text: text, ForModel: true})
		} else if text, ok := w.take("advance"); ok {
			s.now = s.now.Add(w.duration(text))
		} else {
			return
		}
	}
}

func (w *script) describe(name string) (event.ModelInfo, error) {
	if info, ok := w.models[name]; ok {
		return info, nil
	}
	return usualModel(name), nil
}

func (w *script) reply(s *sim, r model.Request) (model.Reply, error) {
	if _, ok := w.take("show"); ok {
		w.shown[int64(len(s.journal))] = showRequest(r)
	}
	if text, ok := w.take("fault"); ok {
		return model.Reply{}, w.fault(text)
	}
	reply := model.Reply{Stop: event.Finished}
	blocks := &reply.Message.Blocks
	if text, ok := w.take("think"); ok {
		*blocks = append(*blocks, event.Block{Kind: event.ReasoningBlock, Text: text})
	}
	if text, ok := w.take("stop"); ok {
		reply.Stop = event.Stop(text)
	}
	if text, ok := w.take("say"); ok {
		*blocks = append(*blocks, event.Block{Kind: event.TextBlock, Text: strings.ReplaceAll(text, `\n`, "\n")})
	} else if text, ok := w.take("call"); ok {
		for call := range strings.SplitSeq(text, " | ") {
			*blocks = append(*blocks, s.callBlock(call))
		}
	} else {
		w.t.Fatalf("a %s request needs say, call or fault; the script has %q", s.state.Purpose(), w.steps)
	}
	return billed(reply, r, requestTokens(r)), nil
}

// fault reads "KIND", "KIND RETRY-AFTER" or "overflow WINDOW".
func (w *script) fault(text string) error {
	kind, detail, _ := strings.Cut(text, " ")
	fault := &model.Error{Fault: event.Fault(kind), Message: kind + " fault"}
	if fault.Fault == event.FaultOverflow {
		w.decode(detail, &fault.Window)
	} else if detail != "" {
		fault.RetryAfter = w.duration(detail)
	}
	return fault
}

func (w *script) run(s *sim, t RunTool) tool.Outcome {
	if path, ok := w.take("touch"); ok {
		s.disk[path]++
	}
	if text, ok := w.take("fail"); ok {
		return s.outcome(t.Call, text, true)
	}
	text, ok := w.take("result")
	if !ok {
		text = "ok"
	}
	return s.outcome(t.Call, text, false)
}

func (w *script) answer(q event.QuestionAsked) *event.QuestionAnswered {
	if message, sent := w.take("instead"); sent {
		return &event.QuestionAnswered{Answer: message, SetAside: true}
	}
	text, answered := w.take("answer")
	if !answered {
		if _, ok := w.take("silence"); !ok {
			w.t.Fatalf("%q needs answer or silence; the script has %q", q.Prompt, w.steps)
		}
	}
	return &event.QuestionAnswered{Answer: text, Unanswered: !answered}
}

func (w *script) prove() []string {
	words, _ := w.take("proof")
	return strings.Fields(words)
}

func (w *script) hookRewrites() bool {
	_, ok := w.take("hook-rewrites")
	return ok
}

func (w *script) resumes(s *sim) bool {
	changes, ok := w.take("resume")
	if ok {
		w.decode(changes, &s.setup)
		s.resume()
		w.meanwhile(s)
	}
	return ok
}

func (w *script) strayWrite(effect Effect) bool {
	verb := "stray-write"
	if _, ending := effect.(End); ending {
		verb = "late-write"
	}
	_, ok := w.take(verb)
	return ok
}

// invoke plays a peer's job, whose receipt is that of a success unless the script changes it.
func (w *script) invoke(s *sim, e RunAgent) {
	if path, ok := w.take("touch"); ok {
		s.disk[path]++
	}
	changes, ok := w.take("job")
	if !ok || !event.IsPeer(e.Agent) {
		w.t.Fatalf("%s must be a peer, and needs a job; the script has %q", e.Agent, w.steps)
	}
	job := JobResult{Receipt: event.Receipt{Run: "j1", Status: event.Succeeded, MaxCostUSD: e.MaxCostUSD, Usage: event.Usage{Input: 1}}}
	w.decode(changes, &job)
	s.record(s.state.JobEnded(job)...)
}

// first lets every worker get as far as its request before any is answered.
func (*script) first(jobs Delegate) Job {
	return jobs[max(slices.IndexFunc(jobs, func(job Job) bool { _, ok := job.Effect.(Describe); return ok }), 0)]
}
