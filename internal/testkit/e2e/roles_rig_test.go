//go:build unix

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// launch is a role's command line, less the program, with its whole environment and the address that it will answer at.
type launch struct {
	args, env []string
	url       string
}

// launchOf is for a role on a free port, with a state folder of its own and the rig's environment as it now is.
func (r *rig) launchOf(role string, args ...string) launch {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	defer listener.Close()
	addr := listener.Addr().String()
	return launch{
		args: append([]string{"serve", "--role", role, "--addr", addr, "-C", r.dir}, args...),
		env:  append(slices.Clone(r.env), "TENON_TOKEN="+testToken, "TENON_HOME="+filepath.Join(r.home, role)),
		url:  "http://" + addr,
	}
}

// withoutModel takes every provider away.
func (l launch) withoutModel() launch {
	l.env = slices.DeleteFunc(slices.Clone(l.env), func(entry string) bool { return strings.HasPrefix(entry, "ANTHROPIC_") })
	return l
}

func peerFlags(executor, critic launch, more ...string) []string {
	return append([]string{"--executor-url", executor.url, "--critic-url", critic.url}, more...)
}

// launch returns once the process is alive, which is not yet ready.
func (r *rig) launch(l launch) *api {
	r.Helper()
	a := &api{rig: r, url: l.url, client: &http.Client{Transport: &http.Transport{}}, process: r.command(l.args...)}
	a.process.Env = l.env
	a.process.startFor(10 * patience)
	r.eventually("the role answers", func() bool {
		if said := a.process.stderr.String(); strings.HasPrefix(said, "tenon: ") && !strings.HasPrefix(said, "tenon: warning") {
			r.Fatalf("%v does not start: %s", l.args, said)
		}
		return a.try("GET", "/healthz", "").code == http.StatusOK
	})
	return a
}

func (a *api) ready() *api {
	a.Helper()
	a.eventually("the role is ready", func() bool { return a.try("GET", "/readyz", "").code == http.StatusOK })
	return a
}

func (a *api) receipts() []event.Receipt {
	return decoded[[]event.Receipt](a, a.call(http.StatusOK, "GET", "/v1/runs", ""))
}

// workLoop starts a loop and waits for its end.
func (a *api) workLoop(body string, meanwhile func(), headers ...string) event.LoopReport {
	a.Helper()
	path := "/v1/loops/" + decoded[event.LoopReport](a, a.call(http.StatusAccepted, "POST", "/v1/loops", body, headers...)).Loop
	meanwhile()
	a.follow(path, 0, nil)
	return decoded[event.LoopReport](a, a.call(http.StatusOK, "GET", path, ""))
}

// pause holds a model's reply back until the test lets it go.
type pause struct{ reached, over atomic.Bool }

func (p *pause) holding(script mt.Script) mt.Script {
	return after(func() bool {
		p.reached.Store(true)
		return p.over.Load()
	}, script)
}

func (r *rig) newPause() *pause {
	p := &pause{}
	r.Cleanup(func() { p.over.Store(true) })
	return p
}

// leftByJobs lists the refs and the worktrees that jobs have in the repository.
func (r *rig) leftByJobs() (left []string) {
	for line := range strings.Lines(r.git("for-each-ref") + r.git("worktree", "list")) {
		if strings.Contains(line, "refs/tenon/") || strings.Contains(line, "tenon/job-") {
			left = append(left, line)
		}
	}
	return left
}

const (
	wrongSlug = `printf 'package slug\n\nimport "strings"\n\nfunc Make(title string) string {\n\treturn strings.ReplaceAll(strings.ToLower(title), ", ", "-")\n}\n' > slug.go`
	rightSlug = `printf 'package slug\n\nimport (\n\t"strings"\n\t"unicode"\n)\n\nfunc Make(title string) string {\n` +
		`\treturn strings.Join(strings.FieldsFunc(strings.ToLower(title), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }), "-")\n}\n' > slug.go`
	slashFinding = "AC2 is not met: a slash does not end a word."
)

// slugTeam is the repository of examples/slug, with a model and a trace collector in the rig's environment.
type slugTeam struct {
	*crew
	collector *collector
}

func newSlugTeam(r *rig) *slugTeam {
	r.must(os.CopyFS(r.dir, os.DirFS("../../../examples/slug")))
	r.git("init", "-q", "-b", "main")
	r.commit()
	return &slugTeam{newCrew(r), r.collect("http/protobuf")}
}

// takeAnSRD starts the three roles of examples/application. They must reject a wrong change, and then accept a right
// one although the executor is killed midway, all in one trace. The launches hold testToken and lead to the rig's
// repository, model and collector.
func (s *slugTeam) takeAnSRD(planner, executor, critic launch) {
	doer, judge := s.launch(executor), s.launch(critic)
	lead := s.launch(planner).ready()
	var lane atomic.Value
	s.plans(func(*mt.Request) mt.Turn {
		return mt.Use("plan", "tasks", []event.Task{{ID: lane.Load().(string), Title: "Make slugs", Spec: "Write Make.", Paths: []string{"slug.go"}}})
	})
	for _, id := range []string{"wrong", "right"} {
		s.cast(s.reviewers, id, func(r *mt.Request) mt.Turn {
			if strings.Contains(r.Text(), "FieldsFunc") {
				return verdict("approve")
			}
			return verdict("request_changes", "findings", []event.Comment{{Severity: "P1", Note: slashFinding}})
		})
	}
	srd := object("srd", s.read("docs/specs/software-requirements/srd001-slug.yaml"))

	lane.Store("wrong")
	s.cast(s.authors, "wrong", does(wrongSlug))
	rejected := lead.workLoop(srd, func() {})
	equal(s, "the wrong change", states(rejected), map[string]string{"wrong": "blocked:review"})
	equal(s, "its findings", lead.run(rejected.Lanes[0].Run).Review.Findings, []event.Comment{{Severity: "P1", Note: slashFinding}})
	contains(s, s.requestsOf("wrong", true)[0].Text(), `Make("a/b") is "a-b"`)
	lacks(s, s.git("log", "--all", "-p"), "ReplaceAll")

	const trace = "4bf92f3577b34da6a3ce929d0e0e4736"
	midway := s.newPause()
	lane.Store("right")
	s.cast(s.authors, "right", midway.holding(does(wrongSlug, slashFinding, rightSlug)))
	accepted := lead.workLoop(srd, func() {
		s.eventually("the executor has written a file", midway.reached.Load)
		doer.kill()
		midway.over.Store(true)
		doer = s.launch(executor)
	}, "Traceparent", "00-"+trace+"-00f067aa0ba902b7-01")
	equal(s, "the loop", accepted.Status, event.Succeeded)
	receipt := lead.run(accepted.Lanes[0].Run)
	equal(s, "stages, proof and review", fmt.Sprint(receipt.Stages, " ", receipt.Proof.Verdict, " ", receipt.Review.Verdict), "[work review work review] proven approve")
	contains(s, s.git("show", accepted.Lanes[0].Commit+":slug.go"), "FieldsFunc")
	// Each of two jobs takes two replies, and the kill cut one request off.
	equal(s, "the executor's requests", len(s.requestsOf("right", false)), 5)
	contains(s, s.lastPrompt("right"), "Add no dependency", slashFinding)
	equal(s, "what the jobs left", s.leftByJobs(), nil)

	jobs := slices.Concat(doer.receipts()[:2], judge.receipts()[:2])
	countsJobs(s.rig, receipt, jobs)
	for _, run := range append(jobs, receipt) {
		s.eventually("the collector has run "+run.Run+" in the trace", func() bool {
			return slices.ContainsFunc(s.collector.spans(""), func(sp span) bool { return sp.trace == trace && isOfRun(sp, run.Run) })
		})
		if slices.ContainsFunc(s.collector.spans(""), func(sp span) bool { return sp.trace != trace && isOfRun(sp, run.Run) }) {
			s.Errorf("run %s has a span in another trace", run.Run)
		}
	}

	for _, role := range []*api{lead, doer, judge} {
		role.call(http.StatusAccepted, "POST", "/v1/exit", object("reason", "The test is over."))
		role.process.exits(0)
	}
}

func isOfRun(s span, id string) bool {
	for _, value := range s.attributes {
		if value == id {
			return true
		}
	}
	return false
}

// countsJobs checks that a planner's receipt holds just what its jobs used.
func countsJobs(r *rig, receipt event.Receipt, jobs []event.Receipt) {
	r.Helper()
	var usage event.Usage
	var usd float64
	for _, job := range jobs {
		usage, usd = usage.Add(job.Usage), usd+*job.CostUSD
	}
	if usd == 0 || receipt.CostUSD == nil {
		r.Fatalf("the jobs cost %v, and the planner's receipt says %v", usd, receipt.CostUSD)
	}
	equal(r, "usage, cost and whether that is incomplete",
		fmt.Sprintf("%v %.9f %v", receipt.Usage, *receipt.CostUSD, receipt.UsageIncomplete), fmt.Sprintf("%v %.9f false", usage, usd))
}
