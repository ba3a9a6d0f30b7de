package toolbox

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	shell "mvdan.cc/sh/v3/syntax"

	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

const pythonTimeout = 5 * time.Second

// pythonCheck builds the syntax tree of a file, and runs none of it.
const pythonCheck = `import sys
try:
    compile(open(sys.argv[1], encoding="utf-8", errors="replace").read(), "", "exec", 1024)  # ast.PyCF_ONLY_AST
except SyntaxError as e:
    print("line %s: %s (Python %d.%d)" % (e.lineno, e.msg, *sys.version_info[:2]))`

// parsePython has Python parse a text, in the sandbox. Where Python cannot be run, it finds no fault.
func (w workspace) parsePython(ctx context.Context, text string) error {
	python := w.python()
	if python == "" || w.opts.Shell == nil || w.opts.SpillDir == "" {
		return nil
	}
	source, err := w.lendToCommands(text)
	if err != nil {
		return nil
	}
	defer os.Remove(source)
	end, err := w.opts.BeginCommand()
	if err != nil {
		return nil
	}
	defer end()
	var script, output strings.Builder
	// With -I and -S, Python loads nothing of the project's or the user's.
	for _, word := range []string{python, "-I", "-S", "-c", pythonCheck, source} {
		quoted, _ := shell.Quote(word, shell.LangBash) // no path holds a NUL
		script.WriteString(quoted + " ")
	}
	exit, err := w.opts.Shell.Run(ctx, proc.Command{Script: script.String(), Dir: w.opts.SpillDir, Timeout: pythonTimeout, Stdout: &output})
	if err != nil || exit.Code != 0 || !strings.HasPrefix(output.String(), "line ") {
		return nil
	}
	return errors.New(strings.TrimSpace(output.String()))
}

// python returns the interpreter that the project's virtual environment was made from, or else the user's, or "".
// It is never a program in the workspace, since nobody has approved a command.
func (w workspace) python() string {
	onPath, _ := exec.LookPath("python3") // without one there is no check
	for _, candidate := range []string{filepath.Join(w.realDir, ".venv/bin/python"), filepath.Join(w.realDir, "venv/bin/python"), onPath} {
		program, err := filepath.EvalSymlinks(candidate)
		if err == nil && !paths.Within(w.realDir, program) && strings.HasPrefix(filepath.Base(program), "python") {
			return program
		}
	}
	return ""
}

// lendToCommands writes a text to a file that commands can read. The caller removes it.
func (w workspace) lendToCommands(text string) (path string, err error) {
	if err := os.MkdirAll(w.opts.SpillDir, 0o700); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(w.opts.SpillDir, "parse-*")
	if err != nil {
		return "", err
	}
	_, err = f.WriteString(text)
	if err = errors.Join(err, f.Close()); err != nil {
		return "", errors.Join(err, os.Remove(f.Name()))
	}
	return f.Name(), nil
}
