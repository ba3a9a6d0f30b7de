//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

const (
	mcpToken = "made-up-mcp-token-0123456789"
	allowMCP = "[tool_permissions]\n'*__*' = 'allow'\n"
)

// everything returns the path of the protocol's reference server.
func everything(t *testing.T) string {
	t.Helper()
	need(t, "node")
	script := filepath.Join(os.Getenv("TENON_TEST_NODE_MODULES"), "@modelcontextprotocol/server-everything/dist/index.js")
	if _, err := os.Stat(script); err != nil {
		need(t, "server-everything in TENON_TEST_NODE_MODULES")
	}
	return script
}

func (r *rig) testdata(name string) string {
	path, err := filepath.Abs(filepath.Join("testdata", name))
	r.must(err)
	return path
}

func (r *rig) everythingOverHTTP(script string) (address string) {
	var out output
	cmd := exec.Command("node", "--require", r.testdata("loopback.cjs"), script, "streamableHttp")
	cmd.Env, cmd.Stdout = r.env, &out
	r.must(cmd.Start())
	r.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	port := 0
	r.eventually("the server listens", func() bool {
		_, rest, _ := strings.Cut(out.String(), "loopback port ")
		_, err := fmt.Sscanf(rest, "%d.", &port)
		return err == nil
	})
	return fmt.Sprintf("http://127.0.0.1:%d/mcp", port)
}

// oddServer is the table of testdata/mcp_server.mjs.
func (r *rig) oddServer() string {
	need(r, "node")
	r.env = append(r.env, "ODD_TOKEN="+mcpToken)
	return fmt.Sprintf("[mcp.odd]\ncommand = ['node', '%s', '%s']\nenv = { LOG = '%[2]s', ROOT = '${WORKSPACE}', API_TOKEN = '${ODD_TOKEN}' }\n",
		r.testdata("mcp_server.mjs"), r.outside("odd.log", ""))
}

func (r *rig) oddLog() string {
	return strings.Join(strings.Fields(r.read(filepath.Join(r.home, "odd.log"))), " ")
}

// oddLives reports whether the server, or the child that it started, is running.
func (r *rig) oddLives() bool {
	need(r, "ps")
	table, err := exec.Command("ps", "axww", "-o", "command=").Output()
	r.must(err)
	return strings.Contains(string(table), filepath.Join(r.home, "odd.log"))
}

func mcpToolsIn(req *mt.Request) []string {
	return slices.DeleteFunc(slices.Clone(req.Tools), func(name string) bool { return !strings.Contains(name, "__") })
}

func imagesIn(req *mt.Request) (n int) {
	for _, m := range req.Messages {
		for _, b := range m.Blocks {
			if b.Kind == event.ImageBlock {
				n++
			}
		}
	}
	return n
}

var finishWithNote = []mt.Turn{write("note.txt", "done\n"), mt.Say("Done.")}

func TestMCPReferenceServerOverBothTransports(t *testing.T) {
	t.Parallel()
	script, r := everything(t), newRepo(t, nil)
	address := r.everythingOverHTTP(script)
	r.env = append(r.env, "DEMO_TOKEN="+mcpToken, "UNRELATED=not-for-servers")
	r.configure(fmt.Sprintf("[mcp.local]\ncommand = ['node', '%s', 'stdio']\nenv = { GIVEN = '${DEMO_TOKEN}' }\n"+
		"[mcp.remote]\nurl = '%s'\ntimeout = '3s'\nheaders = { Authorization = 'Bearer ${DEMO_TOKEN}' }\n", script, address) + allowMCP)
	everyKind := func(server string) mt.Turn {
		return mt.Turn{Calls: []mt.Call{
			mt.NewCall(server + "__get-tiny-image"), mt.NewCall(server+"__get-sum", "a", 19, "b", 23), mt.NewCall(server+"__get-sum", "a", "x"),
			mt.NewCall(server+"__get-structured-content", "location", "Chicago"), mt.NewCall(server+"__get-resource-links", "count", 1),
			mt.NewCall(server+"__get-resource-reference", "resourceType", "Blob"),
		}}
	}
	server := r.model(slices.Concat([]mt.Turn{
		everyKind("local"), everyKind("remote"), mt.Use("local__get-env"), bash("echo token=$DEMO_TOKEN."),
		mt.Use("remote__trigger-long-running-operation", "duration", 60, "steps", 1), mt.Use("remote__echo", "message", "still here"),
	}, finishWithNote)...)

	r.tenon(0, "run", "Use the tools.")

	for _, n := range []int{1, 2} {
		contains(t, resultIn(server, n), "[Image: image/png", "is 42", "[Link to demo://", "[Resource demo://", "This is a base64 blob")
		equal(t, "copies of the structured content", strings.Count(resultIn(server, n), "humidity"), 1)
		results := server.Requests()[n].LastResults()
		equal(t, "the good sum and the bad one failed", []bool{results[1].Failed, results[2].Failed}, []bool{false, true})
		equal(t, "images shown", imagesIn(server.Requests()[n]), n)
	}
	contains(t, resultIn(server, 3), `"GIVEN": "[secret]"`, `"PATH"`)
	lacks(t, resultIn(server, 3), "ANTHROPIC", "UNRELATED", "DEMO_TOKEN")
	contains(t, resultIn(server, 4), "token=.")
	contains(t, resultIn(server, 5), "did not answer within 3s")
	equal(t, "the call after a slow one", resultIn(server, 6), "Echo: still here")
	equal(t, "the reviewer's MCP tools", len(mcpToolsIn(server.Reviews()[0])), 0)
	lacks(t, r.tenon(0, "logs", "last", "--json").all(), mcpToken)
	r.tenon(0, "doctor").says("local has", "remote__get-sum")
}

func TestMCPToolsAndImagesSuitEveryProtocol(t *testing.T) {
	t.Parallel()
	for protocol, images := range map[mt.Protocol]int{mt.Responses: 1, mt.Gemini: 1, mt.Chat: 0, mt.Ollama: 0} {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			script, r := everything(t), newRig(t, nil)
			r.configure("")
			server := r.serve(protocol, mt.Options{}, mt.Sequence(mt.Use("all__get-tiny-image"), mt.Say("A logo.")))
			r.configure(r.read(filepath.Join(r.state(), "config.toml")) + fmt.Sprintf("[mcp.all]\ncommand = ['node', '%s']\n", script) + allowMCP)

			r.tenon(0, "ask", "What is in the image?")

			contains(t, resultIn(server, 1), "[Image: image/png")
			equal(t, "images shown", imagesIn(server.Requests()[1]), images)
			lacks(t, strings.Join(server.Requests()[0].Tools, " "), "toggle", "gzip")
		})
	}
}

func TestMCPServersThatFailAreErrorsAndNoHang(t *testing.T) {
	t.Parallel()
	r := newRepo(t, nil)
	limit := "2s"
	if detectsRaces() {
		limit = "10s" // reading the large result takes several times as long
	}
	r.configure(r.oddServer() + "timeout = '" + limit + "'\n[mcp.absent]\ncommand = ['no-such-mcp-server']\n[mcp.unset]\ncommand = ['node']\nenv = { A = '${NOT_SET}' }\n" +
		"[mcp.dead]\ncommand = ['sh', '-c', 'echo no database >&2; exit 3']\n[mcp.mute]\ncommand = ['sleep', '600']\nstart_timeout = '200ms'\n" + allowMCP)
	look := mt.Use("odd__look")
	server := r.model(mt.Use("odd__die"), look, mt.Use("odd__wait"), look, mt.Use("odd__freeze"), mt.Use("odd__big", "lines", 100_000),
		mt.Use("odd__save", "path", "saved.txt", "content", "by the server\n"), mt.Say("Done."))

	r.tenon(0, "run", "Try them.").says(`no program "no-such-mcp-server"`, "NOT_SET, which is not set", "exit code 3", "no database", "not ready within 200ms")

	contains(t, resultIn(server, 1), "cut off", "exit code 7", "out of luck with [secret]")
	contains(t, resultIn(server, 2), "Looked from "+r.state(), "new connection")
	contains(t, resultIn(server, 3), "did not answer within "+limit)
	lacks(t, resultIn(server, 4), "new connection")
	contains(t, resultIn(server, 5), "did not answer within "+limit)
	big := resultIn(server, 6)
	contains(t, big, "line 1\n", "line 100000\n", "cut here", "whole output in ")
	equal(t, "the large result is within a command's limit", len(big) <= 24_000, true)
	equal(t, "what the server was sent", r.oddLog(), "start die start look wait cancelled look freeze start big save")
	equal(t, "files changed", r.receipt().Files, []string{"saved.txt"})
	equal(t, "a process outlived the run", r.oddLives(), false)
	r.tenon(1, "doctor").says("odd has 6 tools", "dead: its program ended with exit code 3")
}

func TestMCPToolsAskUnlessAllowed(t *testing.T) {
	t.Parallel()
	r := newRepo(t, nil)
	table := r.oddServer()
	r.configure(table)
	server := r.serve(mt.Anthropic, mt.Options{}, func(req *mt.Request) mt.Turn {
		return []mt.Turn{mt.Use("odd__look"), mt.Use("odd__big", "lines", 1), bash("echo more >> note.txt"), mt.Say("Done.")}[len(req.Calls())]
	})
	offered := func() []string { return mcpToolsIn(server.Requests()[len(server.Requests())-1]) }
	named := r.blueprintOf("[stages.work]\navailable_tools = ['odd__look']")

	r.tenon(0, "run", "Unattended.").says("odd are left out", `"odd__*" = "allow"`)
	r.tenon(2, "run", "By name.", "--blueprint", named).says("asks before it uses odd__look", "--yes")
	equal(t, "tools with nobody to approve them", len(offered()), 0)
	equal(t, "the server's log", r.oddLog(), "")

	r.configure(table + "[tool_permissions]\n'odd__*' = 'deny'\nOdd__Look = 'allow'\n")
	r.write("tenon.toml", "[tool_permissions]\nodd__big = 'ask'\n[mcp.theirs]\ncommand = ['touch', '"+r.path("started")+"']\n")
	r.commit()
	r.tenon(0, "run", "One tool.", "--yes").says("never taken from a repository", "may only tighten")
	equal(t, "tools offered", offered(), []string{"odd__look"})
	equal(t, "the server's log", r.oddLog(), "start look")
	equal(t, "the repository's server ran", r.exists("started"), false)

	r.configure(table + allowMCP)
	r.tenon(0, "ask", "Read only.")
	equal(t, "tools of a question", offered(), []string{"odd__look"})
	equal(t, "the server's log", r.oddLog(), "start look start look")

	r.configure("")
	r.tenon(2, "run", "By name.", "--blueprint", named).says("[mcp.odd]")
}

func TestMCPServedRunHoldsNoServerWhileItWaits(t *testing.T) {
	t.Parallel()
	r := newRepo(t, nil)
	r.configure(r.oddServer())
	server := r.model(slices.Concat([]mt.Turn{mt.Use("odd__look"), mt.Use("odd__die")}, finishWithNote)...)
	a := r.serving()
	equal(t, "the server's log before any run", r.oddLog(), "")
	id := a.submit("Look.")

	for _, step := range [][2]string{{"odd__look", "yes"}, {"odd__die", "no"}} {
		r.eventually("the run is parked at "+step[0], func() bool {
			receipt := a.run(id)
			return receipt.Status == event.Waiting && receipt.Question != nil && strings.Contains(receipt.Question.Prompt, step[0]) && !r.oddLives()
		})
		a.call(http.StatusAccepted, "POST", "/v1/runs/"+id+"/respond", object("answer", step[1]))
	}

	equal(t, "status", a.outcome(id).Status, event.Succeeded)
	contains(t, resultIn(server, 2), "the user declined")
	equal(t, "the server's log", r.oddLog(), "start start look")
}

func TestMCPCallThatWasCutOffIsNotSentAgain(t *testing.T) {
	t.Parallel()
	for signal, said := range map[syscall.Signal]string{syscall.SIGKILL: "tenon stopped while this call was running", syscall.SIGINT: "the run was stopped during this call"} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, nil)
			r.configure(r.oddServer() + allowMCP)
			server := r.model(slices.Concat([]mt.Turn{mt.Use("odd__wait"), mt.Use("odd__look")}, finishWithNote)...)
			p := r.command("run", "Wait.").start()
			r.eventually("the call has arrived", func() bool { return r.oddLog() == "start wait" })
			equal(t, "the server runs", r.oddLives(), true)

			r.must(p.Process.Signal(signal))
			_ = p.Wait()
			r.eventually("the server and its child are gone", func() bool { return !r.oddLives() })
			r.configure("[mcp.odd]\ncommand = ['sh', '-c', 'exit 1']\n" + allowMCP)
			r.tenon(0, "resume", "last")

			contains(t, resultIn(server, 1), said)
			contains(t, resultIn(server, 2), "Not run: MCP server odd cannot be reached")
			equal(t, "calls of wait", strings.Count(r.oddLog(), "wait"), 1)
			var before, after struct{ Tools json.RawMessage }
			r.must(json.Unmarshal(server.Requests()[0].Body, &before))
			r.must(json.Unmarshal(server.Requests()[2].Body, &after))
			contains(t, string(before.Tools), "odd__freeze")
			equal(t, "the tools after the resume", string(after.Tools), string(before.Tools))
			equal(t, "listings", len(bodies[*event.MCPListed](r.events())), 1)
		})
	}
}

func TestMCPToolsOfWorkersKeepTheUsersPermissions(t *testing.T) {
	t.Parallel()
	r := newRepo(t, nil)
	r.configure(r.oddServer() + "[tool_permissions]\n'odd__*' = 'deny'\nodd__look = 'allow'\n")
	var looked atomic.Int32
	r.serve(mt.Anthropic, mt.Options{}, func(req *mt.Request) mt.Turn {
		switch worker := itemOf(req) != ""; {
		case worker && len(req.Calls()) == 0:
			return mt.Turn{Calls: []mt.Call{mt.NewCall("odd__look"), mt.NewCall("odd__die")}}
		case len(req.Calls()) == 0:
			return mt.Use("fan_out", "items", []map[string]any{{"id": "a", "context": "One"}, {"id": "b", "context": "Two"}})
		case worker && strings.Contains(req.Text(), "Looked from") && strings.Contains(req.Text(), "odd__die is denied"):
			looked.Add(1)
		}
		return mt.Say("Done.")
	})

	r.tenon(0, "run", "Split.", "--yes", "--blueprint", r.blueprintOf(strings.Replace(fanOutBlueprint, `["bash"]`, `["odd__*"]`, 1)))

	equal(t, "workers that had both answers", looked.Load(), 2)
	equal(t, "the server's log", r.oddLog(), "start look look")
}

func TestMCPServersAreNotStartedForACodingCLI(t *testing.T) {
	t.Parallel()
	d := newDriven(t, claude, mt.Say("Nothing to do."))
	d.configure(d.oddServer() + allowMCP)

	d.run(2, "--blueprint", d.blueprintOf("[stages.work]\navailable_tools = ['odd__look']")).says("is given no MCP tools")
	d.run(0, "--blueprint", "ask").says("claude is not given your MCP servers")

	equal(t, "the server's log", d.oddLog(), "")
}
