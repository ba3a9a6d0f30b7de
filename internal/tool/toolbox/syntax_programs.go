package toolbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	shell "mvdan.cc/sh/v3/syntax"

	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

const parseTimeout = 5 * time.Second

// interpreter is a program that can parse a file without running it. Its flags keep it from loading anything of the project's.
type interpreter struct {
	name  string
	flags []string
	// environments are the places in a project that may link to the version which it uses.
	environments []string
	// complaint matches what it prints of a syntax error, with the groups line and problem.
	complaint string
}

// pythonCheck prints in the form of the others, with the version, since a project may be written for a newer one.
const pythonCheck = `import sys
try:
    compile(open(sys.argv[1], encoding="utf-8", errors="replace").read(), "", "exec", 1024)  # ast.PyCF_ONLY_AST
except SyntaxError as e:
    sys.exit("line %s: %s (Python %d.%d)" % (e.lineno, e.msg, *sys.version_info[:2]))`

var (
	python = interpreter{"python3", []string{"-I", "-S", "-c", pythonCheck}, []string{".venv/bin/python", "venv/bin/python"}, `(?m)^line (?P<line>\d+): (?P<problem>.+)`}
	node   = interpreter{"node", []string{"--check"}, nil, `(?s)parse-\d+\.[cm]js:(?P<line>\d+)\n.*\nSyntaxError: (?P<problem>[^\n]+)`}
	ruby   = interpreter{"ruby", []string{"--disable=gems,rubyopt", "-W0", "-c"}, nil, `parse-\d+\.rb:(?P<line>\d+): (?P<problem>.+)`}
	php    = interpreter{"php", []string{"-n", "-l"}, nil, `Parse error: +(?P<problem>.+) in .+ on line (?P<line>\d+)`}
)

// parseJavaScript has Node parse a text as a module if it looks like one. Node does not know JSX, so it finds no fault in that.
func (w workspace) parseJavaScript(ctx context.Context, extension, text string) error {
	if extension == ".js" {
		extension = ".cjs"
		if regexp.MustCompile(`(?m)^\s*(import|export)[\s{*]|\bimport\.meta\b|^(const .*= )?await `).MatchString(text) {
			extension = ".mjs"
		}
	}
	err := w.parseWith(ctx, node, extension, text)
	if err != nil && strings.HasSuffix(err.Error(), "Unexpected token '<'") {
		return errNotParsed
	}
	return err
}

// parseWith has an interpreter parse a text, in the sandbox.
func (w workspace) parseWith(ctx context.Context, in interpreter, extension, text string) error {
	program := w.find(in)
	if program == "" || w.opts.Shell == nil || w.opts.SpillDir == "" {
		return errNotParsed
	}
	source, err := w.lendToCommands(extension, text)
	if err != nil {
		return errNotParsed
	}
	defer os.Remove(source)
	end, err := w.opts.BeginCommand("")
	if err != nil {
		return errNotParsed
	}
	defer end()
	var script, output strings.Builder
	script.WriteString("NODE_OPTIONS=") // it could name a file to load
	for _, word := range slices.Concat([]string{program}, in.flags, []string{source}) {
		quoted, _ := shell.Quote(word, shell.LangBash) // no path holds a NUL
		script.WriteString(" " + quoted)
	}
	exit, err := w.opts.Shell.Run(ctx, proc.Command{Script: script.String(), Dir: w.opts.SpillDir, Timeout: parseTimeout, Stdout: &output, Stderr: &output})
	if err == nil && exit.Code == 0 {
		return nil
	}
	complaint := regexp.MustCompile(in.complaint)
	found := complaint.FindStringSubmatch(output.String())
	if found == nil {
		return errNotParsed
	}
	return fmt.Errorf("line %s: %s", found[complaint.SubexpIndex("line")], strings.TrimSpace(found[complaint.SubexpIndex("problem")]))
}

// find returns the interpreter's path, or "". It is never a program in the workspace, since nobody has approved a command.
func (w workspace) find(in interpreter) string {
	for _, link := range in.environments {
		program, err := filepath.EvalSymlinks(filepath.Join(w.realDir, link))
		if err == nil && !paths.Within(w.realDir, program) && strings.HasPrefix(filepath.Base(program), filepath.Base(link)) {
			return program
		}
	}
	onPath, _ := exec.LookPath(in.name) // without one there is no check
	if paths.Within(w.opts.Dir, onPath) || paths.Within(w.realDir, onPath) {
		return ""
	}
	return onPath
}

// lendToCommands writes a text to a file that commands can read. The caller removes it.
func (w workspace) lendToCommands(extension, text string) (path string, err error) {
	if err := os.MkdirAll(w.opts.SpillDir, 0o700); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(w.opts.SpillDir, "parse-*"+extension)
	if err != nil {
		return "", err
	}
	_, err = f.WriteString(text)
	if err = errors.Join(err, f.Close()); err != nil {
		return "", errors.Join(err, os.Remove(f.Name()))
	}
	return f.Name(), nil
}
