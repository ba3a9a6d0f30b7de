//go:build unix

package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/testkit/agenttest"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

const editsOnly = "[tool_permissions]\nedit_file = 'allow'\nwrite_file = 'allow'\nbash = 'allow'\n[stages.work]\navailable_tools = ['read_file', 'edit_file', 'write_file', 'bash']"

func patchOf(lines ...string) string {
	return "*** Begin Patch\n" + strings.Join(lines, "\n") + "\n*** End Patch"
}

func patchByShell(patch string) mt.Turn { return bash("apply_patch <<'EOF'\n" + patch + "\nEOF") }

func TestAPatchIsAWriteLikeAnyOther(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"a.txt": "a\n", "b.txt": "b\n", "c.py": "x = 1\n"})
	file := r.blueprintOf(editsOnly)
	byShell := patchByShell(patchOf("*** Update File: c.py", "-x = 1", "+x = ("))
	server := r.serve(mt.Responses, mt.Options{}, mt.Sequence(
		mt.Use("apply_patch", "input", patchOf("*** Update File: a.txt", "*** Move to: d/a.txt", "-a", "+A", "*** Delete File: b.txt")),
		byShell, bash("touch ran; apply_patch '"+patchOf("*** Delete File: c.py")+"'"), mt.Say("Done."),
		byShell, mt.Say("Done.")))

	r.tenon(0, "run", "Change.", "--blueprint", file).says("apply_patch a.txt d/a.txt b.txt")
	equal(t, "offered", server.Requests()[0].Offers("apply_patch"), true)
	equal(t, "files", r.receipt().Files, []string{"a.txt", "b.txt", "c.py", "d/a.txt"})
	contains(t, resultIn(server, 2), "Edited c.py.", "no longer parses: line 1")
	contains(t, resultIn(server, 3), "a tool here, not a program")
	r.tenon(0, "undo", "last")
	equal(t, "status after the undo", r.git("status", "--porcelain"), "")

	r.configure("[tool_permissions]\nedit_file = 'deny'")
	r.tenon(0, "run", "Change.", "--blueprint", file)
	equal(t, "offered where edits are denied", server.Requests()[4].Offers("apply_patch"), false)
	contains(t, resultIn(server, 5), "apply_patch is denied")
	equal(t, "the file", r.read("c.py"), "x = 1\n")
}

func TestWebFetchComesWithAnOpenNetwork(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	server := r.serve(mt.Anthropic, mt.Options{}, func(*mt.Request) mt.Turn { return mt.Use("give_up", "reason", "Enough.") })
	offers := func(flags ...string) bool {
		r.tenon(1, append([]string{"run", "Look."}, flags...)...).says("Enough.")
		last := server.Requests()[len(server.Requests())-1]
		equal(t, "Claude is offered patches", last.Offers("apply_patch"), false)
		return last.Offers("web_fetch")
	}
	equal(t, "offered", []bool{offers(), offers("--network", "on"), offers("--allow-host", "docs.example.test")}, []bool{false, true, true})
	r.configure("[tool_permissions]\nbash = 'deny'")
	equal(t, "offered where commands are denied", offers("--network", "on"), false)
}

func TestAModelSeesImagesAndTheStandardLibrary(t *testing.T) {
	t.Parallel()
	root, err := exec.Command("go", "env", "GOROOT").Output()
	r := newRig(t, map[string]string{"shot.png": onePixel})
	r.must(err)
	library := strings.TrimSpace(string(root)) + "/src/errors"
	server := r.model(read("shot.png"), read(library+"/errors.go"), read(library+"/wrap.go"), read(r.outside("notes.txt", "Private.")), mt.Say("Seen."))
	r.tenon(0, "ask", "Look.", "--hide", library+"/wrap.go")
	contains(t, string(server.Requests()[1].Body), `"image/png"`)
	contains(t, resultIn(server, 2), "package errors")
	contains(t, resultIn(server, 3), "The sandbox hides")
	contains(t, resultIn(server, 4), "outside the workspace")
}

var conventions = map[string]string{
	".claude/CLAUDE.md": "Own rule. @../docs/style.md @../docs/private.md @../.env @gone.md", "docs/style.md": "Imported rule.",
	"docs/private.md": "Unshown text.", ".env": "MODE=Unshown", "GUIDELINES.md": "Unshown guideline.",
	".agents/skills/prices/SKILL.md":  "---\nname: prices\ndescription: Use for any sum of money.\n---\nKeep to whole cents.\n",
	".claude/skills/release/SKILL.md": "---\nname: release\ndescription: Use to publish.\n---\nTag it first.\n",
}

func TestTheProjectsConventionsReachTheModel(t *testing.T) {
	t.Parallel()
	r := newRepo(t, with(conventions, map[string]string{"app/a.txt": "a"}))
	const skill = "../.agents/skills/prices/SKILL.md"
	server := r.model(read(skill), write("b.txt", "b"), mt.Say("Done."))
	file := r.outside("reviewed.toml", "[agent]\nextends = 'default'\n[stages.work.transitions.review]\ngate = { require_proof = false }\n")
	r.tenon(0, "run", "Change.", "-C", "app", "--blueprint", file, "--hide", r.path("docs/private.md"), "--check", "true").
		says("@../docs/private.md, which", "@../.env, which", "@gone.md, which", "only the name of ../GUIDELINES.md")
	first := server.Requests()[0].Text()
	contains(t, first, "Own rule.", "--- ../docs/style.md ---\nImported rule.", "- prices ("+skill+"): Use for any sum of money.", "Use to publish.")
	lacks(t, first, "Unshown", "whole cents")
	contains(t, resultIn(server, 1), "Keep to whole cents.")
	contains(t, server.Reviews()[0].Text(), "Imported rule.")
	lacks(t, server.Reviews()[0].Text(), "Use to publish.")
}

func TestADrivenCLIKeepsTheProjectsSkills(t *testing.T) {
	for _, cli := range agenttest.All()[:sized(1, len(agenttest.All()))] {
		t.Run(cli.Name, func(t *testing.T) {
			t.Parallel()
			d := newDriven(t, cli, cli.Shell("cat .agents/skills/prices/SKILL.md .claude/skills/release/SKILL.md"), mt.Say("GIVE UP: enough."))
			for name, text := range conventions {
				d.write(name, text)
			}
			d.run(1, "--hide", d.path("docs/private.md")).says("enough.")
			first := string(d.requests(false)[0].Body)
			contains(t, first, "prices (.agents/skills/prices/SKILL.md): Use for any sum", "release (.claude/skills/release/SKILL.md)", "Imported rule.")
			lacks(t, first, "Unshown text", "MODE=Unshown", "whole cents")
			contains(t, string(d.lastRequest().Body), "Keep to whole cents.", "Tag it first.")
		})
	}
}
