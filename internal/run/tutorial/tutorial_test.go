//go:build unix

package tutorial

import (
	"os/exec"
	"strings"
	"testing"
)

func TestStepsRunInOneShellAndAreHeldToTheText(t *testing.T) {
	const setUp = "\ufeff# Title\r\n\r\n1. First:\r\n   ~~~SH\r\n   mkdir a\r\n   cd a; NAME='it'\r\n   ~~~\r\n\r\n```go\nfalse\n```\n```sh norun\nfalse\n```\n"
	for block, want := range map[string]string{
		"$ echo $NAME \\\n> is; basename $PWD\nit is\na": "",
		"$ echo took 12 ms\ntook ... ms\n$ echo unshown": "",
		"$ echo no such file; false\nno such file":       "",
		"$ echo one\ntwo":         "t.md:16: `echo one` printed something else",
		"$ true\n$ false\n$ true": "t.md:17: `false` exited with 1",
		"$ exit\n$ true\n$ true":  "t.md:17: `true` did not run",
	} {
		steps := Steps("t.md", setUp+"```console\n"+block+"\n```\n")
		shell := exec.Command("sh", "-c", Script(steps, "MARK"))
		shell.Dir = t.TempDir()
		printed, _ := shell.Output()
		if _, failure := Judge(steps, "MARK", string(printed)); !strings.HasPrefix(failure, want) || want == "" && failure != "" {
			t.Errorf("%q: got %q, want %q", block, failure, want)
		}
	}
}

func FuzzSteps(f *testing.F) {
	f.Add("```console\n$ a \\\nb\nc\n```\n~~~sh\nd")
	f.Fuzz(func(t *testing.T, text string) {
		if steps := Steps("t.md", text); len(steps) > 0 {
			if _, failure := Judge(steps, "MARK", ""); failure == "" {
				t.Errorf("steps that never ran pass: %+v", steps)
			}
		}
	})
}
