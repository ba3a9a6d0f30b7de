//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// shipped is the absolute path of one of this repository's files.
func (r *rig) shipped(name string) string {
	path, err := filepath.Abs(filepath.Join("..", "..", "..", name))
	r.must(err)
	return path
}

// program is another command than tenon, which finds tenon, and any stand-ins of the test's, on its PATH.
func (r *rig) program(env []string, name string, args ...string) *process {
	p := r.command()
	p.Cmd = exec.Command(name, args...)
	path := fmt.Sprintf("PATH=%s/bin:%s:%s", r.home, filepath.Dir(binary), os.Getenv("PATH"))
	p.Dir, p.Env, p.Stdout, p.Stderr = r.dir, slices.Concat(r.env, []string{path}, env), &p.stdout, &p.stderr
	return p
}

func (r *rig) standIn(name, script string) {
	r.must(os.Chmod(r.outside("bin/"+name, "#!/bin/sh\n"+script+"\n"), 0o755))
}

func (r *rig) commitOf(revision string) string {
	return strings.TrimSpace(r.git("rev-parse", revision))
}

// checkout is what actions/checkout leaves: one commit, detached.
func (r *rig) checkout(revision string) *rig {
	clone := *r
	clone.dir = r.TempDir()
	clone.git("init", "-q")
	clone.git("remote", "add", "origin", "file://"+r.dir)
	clone.git("fetch", "-q", "--depth=1", "origin", r.commitOf(revision))
	clone.git("checkout", "-q", "--detach", "FETCH_HEAD")
	return &clone
}

// forkedShop has a branch topic that breaks the shop and left main 25 commits ago, and their trial merge.
func forkedShop(t *testing.T) *rig {
	need(t, "bash")
	r := newShop(t, nil)
	r.commit()
	r.git("tag", "fork")
	r.git("switch", "-q", "-c", "topic")
	r.write("shop.sh", shopBug)
	r.commit()
	r.commit()
	r.git("switch", "-q", "main")
	for i := range 25 {
		r.write("log.txt", fmt.Sprint(i))
		r.commit()
	}
	r.git("switch", "-q", "-c", "trial")
	r.git("-c", "user.name=test", "-c", "user.email=", "merge", "-q", "--no-edit", "topic")
	return r
}

func TestTheActionFindsTheBaseInAShallowClone(t *testing.T) {
	t.Parallel()
	r := forkedShop(t)
	const onMain = "GITHUB_EVENT_NAME=push GITHUB_REF=refs/heads/main "
	pull := "GITHUB_EVENT_NAME=pull_request EVENT_HEAD=" + r.commitOf("topic") + " EVENT_BASE=" + r.commitOf("main~2")
	for _, c := range []struct{ name, head, env, base, refusal string }{
		{"a trial merge newer than its event", "trial", pull, "main", ""},
		{"a pull request's head", "topic", pull, "fork", ""},
		{"a merge queue", "trial", "GITHUB_EVENT_NAME=merge_group EVENT_BASE=" + r.commitOf("main"), "main", ""},
		{"a push to a branch", "topic", "GITHUB_EVENT_NAME=push GITHUB_REF=refs/heads/topic EVENT_BEFORE=" + r.commitOf("topic~1"), "fork", ""},
		{"a push to main", "main", onMain + "EVENT_BEFORE=" + r.commitOf("main~3"), "main~3", ""},
		{"a forced push", "main", onMain + "EVENT_BEFORE=" + r.commitOf("topic"), "fork", ""},
		{"a forced push whose old tip is gone", "main", onMain + "EVENT_BEFORE=" + strings.Repeat("1", 40), "main~1", ""},
		{"a first push", "main", onMain + "EVENT_BEFORE=" + strings.Repeat("0", 40), "main~1", ""},
		{"a named branch", "topic", "INPUT_BASE=origin/main", "fork", ""},
		{"a relative revision", "main", "INPUT_BASE=HEAD~4", "main~4", ""},
		{"an unknown name", "main", "INPUT_BASE=--nowhere", "", "cannot find or fetch --nowhere"},
		{"pull_request_target", "main", "GITHUB_EVENT_NAME=pull_request_target", "", "Use pull_request"},
	} {
		clone := r.checkout(c.head)
		p := clone.program(strings.Fields("EVENT_DEFAULT_BRANCH=main "+c.env), "bash", r.shipped("action/base.sh")).start()
		if c.refusal != "" {
			p.exits(2).says(c.refusal)
		} else {
			equal(t, c.name, p.exits(0).stdout.String(), r.commitOf(c.base)+"\n")
		}
	}
}

// step runs the action's last step, and returns its log, its outputs and its summary.
func (r *rig) step(code int, env ...string) (log string, outputs map[string]string, summary string) {
	r.Helper()
	outputFile, summaryFile := r.outside("runner/output", ""), r.outside("runner/summary", "")
	env = append(env, "BINARY="+binary, "EVENT_DEFAULT_BRANCH=main", "RUNNER_TEMP="+filepath.Dir(outputFile), "GITHUB_OUTPUT="+outputFile, "GITHUB_STEP_SUMMARY="+summaryFile)
	log = r.program(env, "bash", r.shipped("action/verify.sh")).start().exits(code).stdout.String()
	outputs = map[string]string{}
	for line := range strings.Lines(r.read(outputFile)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		outputs[name] = value
	}
	return log, outputs, r.read(summaryFile)
}

func TestTheActionReportsItsVerdict(t *testing.T) {
	t.Parallel()
	origin := forkedShop(t)
	r := origin.checkout("topic")
	log, outputs, summary := r.step(1)
	equal(t, "outputs", []string{outputs["verdict"], outputs["base"]}, []string{"failed", origin.commitOf("fork")})
	equal(t, "summary", summary, r.read(outputs["markdown"]))
	for _, format := range []string{"json", "markdown", "junit", "sarif"} {
		contains(t, r.read(outputs[format]), "regression")
	}
	lines := strings.Split(strings.TrimSpace(log), "\n")
	token, _ := strings.CutPrefix(lines[0], "::stop-commands::")
	equal(t, "the log's end", lines[len(lines)-2:], []string{"::" + token + "::", "::error title=tenon verify::The verdict is failed. The log and the summary say why."})

	const check = `test -z "$GITHUB_OUTPUT" && test 'a  *' = "a  *"`
	_, outputs, _ = r.step(0, "INPUT_CHECK="+check, "INPUT_ACCEPT=removed\nharness-changed\n", "INPUT_ALLOW_PORT=5432, 6379")
	contains(t, r.read(outputs["json"]), strings.ReplaceAll(check, `"`, `\"`))

	_, outputs, summary = r.step(0, "INPUT_BASE=HEAD")
	contains(t, outputs["verdict"]+summary, "unchanged## tenon verify: unchanged")
	log, outputs, summary = r.step(2, "INPUT_REQUIRE=perfect")
	contains(t, log+summary, "--require", "nothing was judged")
	equal(t, "verdict", outputs["verdict"], "")
}

func TestTheActionAllowsNamespacesOnlyOnAHostedRunner(t *testing.T) {
	t.Parallel()
	need(t, "bash")
	r := newShop(t, nil)
	r.standIn("sysctl", "echo 1")
	r.standIn("sudo", `echo "$*" >>"$HOME/sudo.log"`)
	const set = "-n sysctl -qw kernel.apparmor_restrict_unprivileged_userns="
	for env, want := range map[string]string{
		"RUNNER_ENVIRONMENT=github-hosted INPUT_ALLOW_NAMESPACES=true":  set + "0\n" + set + "1\n",
		"RUNNER_ENVIRONMENT=github-hosted INPUT_ALLOW_NAMESPACES=false": "",
		"RUNNER_ENVIRONMENT=self-hosted INPUT_ALLOW_NAMESPACES=true":    "",
	} {
		log := r.outside("sudo.log", "")
		r.step(0, strings.Fields(env)...)
		equal(t, env, r.read(log), want)
	}
}

// actionlint reads an action only through a workflow that uses it, so it is given the manual's.
func TestTheActionAndItsWorkflowsPassActionlint(t *testing.T) {
	t.Parallel()
	need(t, "actionlint")
	r := newRepo(t, nil)
	action := r.read(r.shipped("action.yml"))
	for _, run := range regexp.MustCompile(`(?m)^ *run: .*`).FindAllString(action, -1) {
		lacks(t, run, "${{", "run: |", "run: >")
	}
	_, example, _ := strings.Cut(r.read(r.shipped("docs/guides/verify.md")), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	contains(t, example, "tenon/tenon@main")
	r.write("tenon/action.yml", action)
	r.write(".github/workflows/example.yml", strings.Replace(example, "tenon/tenon@main", "./tenon", 1))
	r.write(".github/workflows/ci.yml", r.read(r.shipped(".github/workflows/ci.yml")))
	r.write(".github/workflows/tenon.yml", r.read(r.shipped("examples/watch/tenon.yml")))
	r.program(nil, "actionlint").start().exits(0)
}
