package agentcli

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

const (
	refusedGitCommands = "commit push commit-tree tag reset checkout switch branch restore clean stash notes"
	// optionsWithValue are git's own options whose value is the next argument.
	optionsWithValue = "-C -c --git-dir --work-tree --namespace --config-env --attr-source"
	gitRefusal       = "is not allowed here: the program that started you owns version control. Leave your changes in the working tree."
)

// wrapGit puts a git that refuses to change history first on PATH. Git Bash ignores
// .cmd files and cmd.exe ignores scripts, so Windows needs both.
func (v *invocation) wrapGit() error {
	git := v.env.lookPath("git")
	if git == "" {
		return nil
	}
	script, err := v.scratch.write("guard/git", []byte(gitWrapperScript(git)))
	if v.env.goos == "windows" {
		_, batchErr := v.scratch.write("guard/git.cmd", []byte(gitWrapperBatch(git)))
		err = errors.Join(err, batchErr)
	}
	v.env.set("PATH=" + filepath.Dir(script) + string(filepath.ListSeparator) + v.env.get("PATH"))
	return err
}

func gitWrapperScript(git string) string {
	return fmt.Sprintf(`#!/bin/sh
skip=
for word do
	if [ -n "$skip" ]; then skip=; continue; fi
	case $word in
	%s) skip=1 ;;
	-*) ;;
	%s) echo "git $word %s" >&2; exit 1 ;;
	*) break ;;
	esac
done
exec '%s' "$@"
`, strings.ReplaceAll(optionsWithValue, " ", "|"), strings.ReplaceAll(refusedGitCommands, " ", "|"), gitRefusal, strings.ReplaceAll(filepath.ToSlash(git), "'", `'\''`))
}

// gitWrapperBatch returns the wrapper for cmd.exe. It looks at every argument up to the first harmless command, since
// cmd.exe splits "-c a=b" into three.
func gitWrapperBatch(git string) string {
	lines := []string{"@echo off", ":next", `if "%~1"=="" goto run`}
	for command := range strings.FieldsSeq(refusedGitCommands) {
		lines = append(lines, fmt.Sprintf(`if "%%~1"=="%s" goto refuse`, command))
	}
	for command := range strings.FieldsSeq("status diff log show grep blame add mv rm apply ls-files rev-parse") {
		lines = append(lines, fmt.Sprintf(`if "%%~1"=="%s" goto run`, command))
	}
	return strings.Join(append(lines, "shift", "goto next",
		":refuse", "echo git %~1 "+gitRefusal+" 1>&2", "exit /b 1",
		":run", `"`+strings.ReplaceAll(git, "%", "%%")+`" %*`, "exit /b %errorlevel%", ""), "\r\n")
}
