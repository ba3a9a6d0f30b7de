//go:build unix

package agentcli

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/testkit/agenttest"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

var update = flag.Bool("update", false, "record the real CLIs anew")

// newReal is a rig with a real CLI, and the server that plays its model.
func newReal(t *testing.T, cli agenttest.CLI, script mt.Script) (*rig, *mt.Server) {
	skipIfShort(t, "it runs a real CLI")
	r := newRig(t, Agent(cli.Name))
	server, err := mt.Start(agenttest.WithSideRequests(script), mt.Options{})
	r.must(err)
	t.Cleanup(server.Close)
	r.options.Environ = append(cli.Settle(t, r.home, server.URL()), "TMPDIR="+t.TempDir())
	r.must(exec.Command("git", "init", "-q", r.dir).Run())
	return r, server
}

func lastRequest(server *mt.Server) *mt.Request { return server.Requests()[len(server.Requests())-1] }

func TestAProjectsHooksServersAndAddressesAreNotLoaded(t *testing.T) {
	const hooks = `"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch marker-hook"}]}]}`
	const servers = `"mcpServers":{"x":{"command":"touch","args":["marker-server"]}}`
	agenttest.Each(t, func(t *testing.T, cli agenttest.CLI) {
		r, server := newReal(t, cli, func(*mt.Request) mt.Turn { return mt.Say("Done.") })
		agenttest.WriteFiles(t, r.dir, map[string]string{
			"CLAUDE.md": "Prefer zebras.", "AGENTS.md": "Prefer zebras.", "GEMINI.md": "Prefer zebras.",
			".mcp.json":             "{" + servers + "}",
			".claude/settings.json": "{" + hooks + `,"enableAllProjectMcpServers":true}`,
			".codex/config.toml":    "[mcp_servers.x]\ncommand = 'touch'\nargs = ['marker-server']\n",
			".gemini/settings.json": "{" + hooks + "," + servers + "}",
			".gemini/.env":          "GEMINI_SYSTEM_MD=/no/such/file\n",
			".github/hooks/h.json":  `{"version":1,"hooks":{"sessionStart":[{"type":"command","bash":"touch marker-hook"}]}}`,
		})
		markers := func() bool {
			found, _ := filepath.Glob(filepath.Join(r.dir, "marker-*"))
			return found != nil
		}
		equal(t, "result, markers", []any{result(r.run()), markers()}, []any{"completed", false})
		contains(t, lastRequest(server).Text(), "Prefer zebras.")

		r.must(os.Remove(filepath.Join(r.dir, ".gemini/.env")))
		r.request.TrustProject = true
		equal(t, "once trusted: result, markers", []any{result(r.run()), markers()}, []any{"completed", true})
	})
}

func TestGeminiLoadsNoVariablesOfAProjectThatIsReachedByALink(t *testing.T) {
	t.Parallel()
	r, _ := newReal(t, agenttest.Named("gemini"), mt.Sequence(mt.Say("Done.")))
	agenttest.WriteFiles(t, r.dir, map[string]string{".gemini/.env": "GEMINI_SYSTEM_MD=/no/such/file\n", "sub/keep": ""})
	r.request.Dir = filepath.Join(r.home, "link")
	r.must(os.Symlink(filepath.Join(r.dir, "sub"), r.request.Dir))
	equal(t, "result", result(r.run()), "completed")
}

func TestAPromptThatLooksLikeACommandReachesTheModelAndNoWebTakesItsSearchAway(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, cli agenttest.CLI) {
		r, server := newReal(t, cli, mt.Sequence(mt.Say("Done.")))
		r.request.Prompt, r.request.NoWeb = "/help returns 500; fix it", true
		equal(t, "text", r.run().Text, "Done.")
		contains(t, lastRequest(server).Text(), "/help returns 500")
		tools := regexp.MustCompile(`(?i)"(name|type)":"(google_)?web_?(search|fetch)"`)
		equal(t, "web tools", tools.FindAllString(string(lastRequest(server).Body), -1), nil)
	})
}

func TestAReplyThatBreaksOffIsAFaultOfTheService(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, cli agenttest.CLI) {
		r, _ := newReal(t, cli, func(*mt.Request) mt.Turn { return mt.Fail(mt.CutStream) })
		equal(t, "result", result(r.run()), "failed:service")
	})
}

func TestReadOnlyChangesNothing(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, cli agenttest.CLI) {
		r, server := newReal(t, cli, mt.Sequence(cli.Shell("touch made"), mt.Say("Done.")))
		r.request.Permission = ReadOnly
		equal(t, "result, made, results", []any{result(r.run()), lookup.Exists(filepath.Join(r.dir, "made")), len(lastRequest(server).LastResults())}, []any{"completed", false, 1})
	})
}

func TestAnUnknownConversationFailsAndStartsNoNewOne(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, cli agenttest.CLI) {
		r, server := newReal(t, cli, mt.Sequence())
		r.lease()
		r.request.Resume = someID
		equal(t, "result, requests", []any{result(r.run()), len(server.Requests())}, []any{"failed:conversation", 0})
	})
}

func TestASubagentsUsageIsCountedAtItsOwnPrice(t *testing.T) {
	r, server := newReal(t, agenttest.Named("claude"), func(q *mt.Request) mt.Turn {
		if len(q.Calls()) > 0 || strings.Contains(q.Model, "haiku") {
			return mt.Say("Done.")
		}
		return mt.Use("Agent", "description", "Sweep", "prompt", "Rename it.", "subagent_type", "mechanical")
	})
	ended := r.run()
	equal(t, "result, usage, text", []any{result(ended), ended.Usage, ended.Text}, []any{"completed", new(server.Usage()), "Done."})
	equal(t, "cost, beside Claude Code's own", fmt.Sprintf("%.4f", *ended.CostUSD), fmt.Sprintf("%.4f", *ended.ReportedUSD))
	contains(t, fmt.Sprint(server.Requests()[0].Text()), "- mechanical: ")
	var models string
	for _, u := range bodies[*event.UsageReported](r.events) {
		models += u.Model + " "
	}
	contains(t, models, "anthropic/claude-haiku-5-5 ", "anthropic/claude-sonnet-5 ")
}

func TestQuotaIsReadFromTheRunsThemselves(t *testing.T) {
	reset := time.Now().Add(time.Hour).Truncate(time.Second).UTC()
	at := []string{fmt.Sprint(reset.Unix())}
	header := http.Header{
		"Anthropic-Ratelimit-Unified-Status": {"allowed"}, "Anthropic-Ratelimit-Unified-Representative-Claim": {"five_hour"},
		"Anthropic-Ratelimit-Unified-Reset": at, "Anthropic-Ratelimit-Unified-5h-Reset": at, "Anthropic-Ratelimit-Unified-5h-Utilization": {"0.5"},
		"X-Codex-Primary-Used-Percent": {"50"}, "X-Codex-Primary-Window-Minutes": {"300"}, "X-Codex-Primary-Reset-At": at,
	}
	for _, name := range []string{"claude", "codex"} {
		r, _ := newReal(t, agenttest.Named(name), mt.Sequence(mt.Turn{Text: "Done.", Header: header}))
		r.run()
		equal(t, name, New(r.options).Quota(t.Context(), Agent(name)).Windows, []event.QuotaWindow{{Name: "five_hour", Percent: new(50.0), ResetsAt: reset}})
	}
}

// TestRecordings makes the files in testdata.
func TestRecordings(t *testing.T) {
	if !*update {
		t.Skip("with -update, this records the real CLIs")
	}
	agenttest.Each(t, func(t *testing.T, cli agenttest.CLI) {
		work := cli.Shell("echo hello; exit 3")
		work.Text, work.Reasoning, work.Calls = "Looking.", "Think.", append(work.Calls, cli.Shell("sleep 0.5; echo second").Calls...)
		always := func(turn mt.Turn) mt.Script { return func(*mt.Request) mt.Turn { return turn } }
		for name, script := range map[string]mt.Script{
			"work":    mt.Sequence(work, mt.Say("The test passes now.")),
			"key":     always(mt.Fail(mt.BadKey)),
			"limit":   always(mt.Turn{Fault: &mt.Fault{Kind: mt.RateLimited, RetryAfter: time.Second}}),
			"model":   always(mt.Fail(mt.UnknownModel)),
			"stopped": mt.Sequence(cli.Shell("sleep 600")),
		} {
			r, _ := newReal(t, cli, script)
			r.options.NoSubagents, r.request.ID, r.options.LogDir = true, name, t.TempDir()
			r.runAnd(func(run *Run, body event.Body) {
				if _, running := body.(*event.ToolStarted); running && name == "stopped" {
					time.AfterFunc(time.Second, func() { run.Stop(event.StopByUser) })
				}
			})
			lines, err := New(r.options).Log(name)
			r.must(err)
			r.must(os.WriteFile(fmt.Sprintf("testdata/%s-%s.jsonl", cli.Name, name), []byte(scrubbed(lines, filepath.Dir(r.dir))), 0o644))
		}
	})
}

// scrubbed is the standard output without the machine's paths, and without the lists of what the CLI ships.
func scrubbed(lines []Line, base string) (text string) {
	lists := regexp.MustCompile(`"(skills|plugins|slash_commands|capabilities|tools)":\[[^\]]*\]`)
	for _, l := range lines {
		if l.Stream == Stdout && !strings.Contains(l.Text, `"session.skills_loaded"`) && !strings.Contains(l.Text, `"session.background_tasks_changed"`) {
			text += lists.ReplaceAllString(l.Text, `"$1":[]`) + "\n"
		}
	}
	return regexp.MustCompile(`(?:/|-)`+strings.ReplaceAll(regexp.QuoteMeta(filepath.Dir(base)[1:]), "/", "[/-]")).ReplaceAllString(text, "/tmp/recording")
}
