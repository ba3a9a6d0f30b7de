package winexec

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/testkit/agenttest"
)

func folderWith(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	agenttest.WriteFiles(t, dir, files)
	return dir
}

func TestTheScriptForGitBashIsNotTakenForTheCommand(t *testing.T) {
	npm := folderWith(t, map[string]string{"codex": "#!/bin/sh", "codex.ps1": "", "codex.js": "", "codex.cmd": ""})
	t.Chdir(folderWith(t, map[string]string{"codex.exe": "the project's own"}))
	if got := LookPath("codex", []string{".", "", npm}, ".JS;.PS1;.EXE;.CMD"); got != filepath.Join(npm, "codex.cmd") {
		t.Errorf("got %q", got)
	}
}

func TestNoShimIsLeftToCmdExe(t *testing.T) {
	const npm = "@ECHO off\r\nIF EXIST \"%dp0%\\node.exe\" (\r\n  SET \"_prog=%dp0%\\node.exe\"\r\n)\r\n\"%_prog%\"  \"%dp0%\\node_modules\\a b\\cli.js\" %*\r\n"
	for _, c := range []struct{ shim, file, node, want string }{
		{npm, "node_modules/a b/cli.js", "/n/node.exe", "/n/node.exe [DIR/node_modules/a b/cli.js] <nil>"},
		{`"%~dp0\node.exe"  "%~dp0\global\cli.mjs" %*`, "global/cli.mjs", "/n/node.exe", "/n/node.exe [DIR/global/cli.mjs] <nil>"},
		{`"%dp0%\node_modules\bin\claude.exe"   %*`, "node_modules/bin/claude.exe", "", "DIR/node_modules/bin/claude.exe [] <nil>"},
		{npm, "node_modules/a b/cli.js", "/n/node.cmd", "needs node.exe"},
		{npm, "other", "/n/node.exe", "which is missing"},
		{"@echo off\r\nsomething %*", "other", "/n/node.exe", "names no program"},
	} {
		dir := folderWith(t, map[string]string{"cli.CMD": c.shim, c.file: ""})
		program, args, err := Unshim(filepath.Join(dir, "cli.CMD"), c.node)
		if got := filepath.ToSlash(strings.ReplaceAll(fmt.Sprint(program, " ", args, " ", err), dir, "DIR")); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestAnUpdateThatALockedFileInterruptedIsMended(t *testing.T) {
	const program, platform = "node_modules/@anthropic-ai/claude-code/bin/claude.exe", "node_modules/@anthropic-ai/claude-code-win32-x64/claude.exe"
	whole := strings.Repeat("x", 2*largestStub)
	for name, files := range map[string]map[string]string{
		"a misnamed shim":             {".claude.cmd-A8DH7lDq": "shim", program: whole},
		"a program set aside":         {"claude.cmd": "shim", program + ".old.1": "older", program + ".old.2": whole},
		"a stub":                      {"claude.cmd": "shim", program: "stub", platform: whole},
		"a stub, and the other aside": {"claude.cmd": "shim", ".claude.cmd-old": "not this", program: "stub", platform + ".old.1": whole},
	} {
		dir := folderWith(t, files)
		first, second := Repair([]string{dir}, "claude"), Repair([]string{dir}, "claude")
		shim, _ := os.ReadFile(filepath.Join(dir, "claude.cmd"))
		if !first || second || string(shim) != "shim" || sizeOf(filepath.Join(dir, program)) != int64(len(whole)) {
			t.Errorf("%s: repaired %v, then %v; the shim holds %q", name, first, second, shim)
		}
	}
}

func FuzzShim(f *testing.F) {
	f.Add(`"%dp0%\node.exe" "%dp0%\a\cli.js" %*`)
	f.Fuzz(func(t *testing.T, text string) {
		if target := shimTarget(text); strings.ContainsAny(target, "\"%\r\n") || strings.EqualFold(target, "node.exe") {
			t.Errorf("%q is no file to run", target)
		}
	})
}
