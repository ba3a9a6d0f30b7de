//go:build unix

package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// crew is a rig whose model plays each task of a loop by its id. A script sees only its request, so a kill cannot confuse it.
type crew struct {
	*rig
	server served

	mu                 sync.Mutex
	authors, reviewers map[string]mt.Script
	planner            atomic.Pointer[mt.Script]
}

// newCrew starts from a Go module whose package base has a Value of 1.
func newCrew(r *rig) *crew {
	c := &crew{rig: r, authors: map[string]mt.Script{}, reviewers: map[string]mt.Script{}}
	r.outside(".gitconfig", "[user]\nname = test\nemail = test@example.com\n")
	r.reviewsBy(func(req *mt.Request) mt.Turn {
		return c.part(c.reviewers, req, func(*mt.Request) mt.Turn { return verdict("approve") })
	})
	c.server = r.serve(mt.Anthropic, mt.Options{}, func(req *mt.Request) mt.Turn {
		if req.Offers("plan") {
			return (*c.planner.Load())(req)
		}
		return c.part(c.authors, req, does(addPackage(taskOf(req), 1)))
	})
	return c
}

var baseModule = map[string]string{
	"go.mod":            "module shop\n\ngo 1.22\n",
	"base/base.go":      "package base\n\nfunc Value() int { return 1 }\n",
	"base/base_test.go": "package base\n\nimport \"testing\"\n\nfunc TestValue(t *testing.T) {\n\tif Value() < 1 {\n\t\tt.Fatal(Value())\n\t}\n}\n",
}

func (c *crew) part(parts map[string]mt.Script, r *mt.Request, usual mt.Script) mt.Turn {
	c.mu.Lock()
	script := parts[taskOf(r)]
	c.mu.Unlock()
	if script == nil {
		script = usual
	}
	return script(r)
}

func (c *crew) cast(parts map[string]mt.Script, id string, script mt.Script) {
	c.mu.Lock()
	defer c.mu.Unlock()
	parts[id] = script
}

func (c *crew) plans(script mt.Script) { c.planner.Store(&script) }

var taskHead = regexp.MustCompile(`<task>\n([^:\s]+): `)

func taskOf(r *mt.Request) string {
	if found := taskHead.FindStringSubmatch(r.Text()); found != nil {
		return found[1]
	}
	return ""
}

// addPackage is a command that writes a package and its test.
func addPackage(name string, value int) string {
	return fmt.Sprintf(`mkdir -p %[1]s; printf 'package %[1]s\n\nfunc Value() int { return %[2]d }\n' > %[1]s/%[1]s.go; `, name, value) + addTest(name, "TestValue", fmt.Sprint("Value() == ", value))
}

// addTest is a command that writes a test of a condition, which may use package base.
func addTest(pkg, name, condition string) string {
	imports := `"testing"`
	if strings.Contains(condition, "base.") {
		imports = `"shop/base"\n\t` + imports
	}
	return fmt.Sprintf(`mkdir -p %[1]s; printf 'package %[1]s\n\nimport (\n\t%[4]s\n)\n\nfunc %[2]s(t *testing.T) {\n\tif ok := %[3]s; !ok {\n\t\tt.Fatal("wrong")\n\t}\n}\n' > %[1]s/%[5]s_test.go`,
		pkg, name, condition, imports, strings.ToLower(name))
}

// does runs a command and reports. Each pair that follows is a text, and the command for once the conversation holds it.
func does(command string, pairs ...string) mt.Script {
	return func(r *mt.Request) mt.Turn {
		if results := r.LastResults(); len(results) > 0 && !strings.HasPrefix(results[0].Text, "Interrupted") {
			return mt.Say("Done.")
		}
		chosen := command
		for i := 0; i < len(pairs); i += 2 {
			if strings.Contains(r.Text(), pairs[i]) {
				chosen = pairs[i+1]
			}
		}
		return bash(chosen)
	}
}

// after holds a script's last word back until a condition holds.
func after(holds func() bool, script mt.Script) mt.Script {
	return func(r *mt.Request) mt.Turn {
		turn := script(r)
		if len(turn.Calls) == 0 {
			turn.Until = holds
		}
		return turn
	}
}

func (c *crew) onMain(file string) func() bool {
	return func() bool { return exec.Command("git", "-C", c.dir, "cat-file", "-e", "main:"+file).Run() == nil }
}

// backlog writes one outside the project. Each task is "ID", or "ID|FIELD|FIELD"; its paths are its id unless a field says otherwise.
func (c *crew) backlog(tasks ...string) string {
	text := "# Backlog\n"
	for _, task := range tasks {
		id, fields, _ := strings.Cut(task, "|")
		if !strings.Contains(fields, "paths:") {
			fields = "paths: " + id + "/|" + fields
		}
		text += fmt.Sprintf("\n## %s: Add %[1]s\n%s\n\nWrite %[1]s, with a test.\n", id, strings.ReplaceAll(fields, "|", "\n"))
	}
	return c.outside("BACKLOG.md", text)
}

func (c *crew) board() (report event.LoopReport) {
	c.Helper()
	c.decode(&report, "board")
	return report
}

// states gives each lane as STATUS, or STATUS:CAUSE.
func states(report event.LoopReport) map[string]string {
	all := map[string]string{}
	for _, lane := range report.Lanes {
		all[lane.ID] = strings.TrimSuffix(fmt.Sprint(lane.Status, ":", lane.Cause), ":")
	}
	return all
}

func (c *crew) loopEvents() []event.Event {
	c.Helper()
	return parseEvents(c, c.tenon(0, "logs", c.board().Loop, "--json").stdout.String())
}

func (c *crew) requestsOf(id string, reviews bool) (found []*mt.Request) {
	for _, r := range c.server.Server.Requests() {
		if taskOf(r) == id && isReview(r) == reviews {
			found = append(found, r)
		}
	}
	return found
}

func (c *crew) lastPrompt(id string) string {
	all := c.requestsOf(id, false)
	return all[len(all)-1].Text()
}

// mainWasAlwaysGreen runs the tests of every commit that main has pointed to.
func (c *crew) mainWasAlwaysGreen() {
	c.Helper()
	clone := filepath.Join(c.TempDir(), "clone")
	c.git("clone", "-q", "--shared", c.dir, clone)
	for commit := range strings.FieldsSeq(c.git("log", "--walk-reflogs", "--format=%H", "main")) {
		c.git("-C", clone, "checkout", "-q", commit)
		test := exec.Command("go", "test", "./...")
		test.Dir, test.Env = clone, c.env
		if out, err := test.CombinedOutput(); err != nil {
			c.Errorf("main was red at %s:\n%s", commit, out)
		}
	}
}
