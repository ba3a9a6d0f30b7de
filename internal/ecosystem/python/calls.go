package python

import (
	"path"
	"runtime"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// The names of the runners.
const (
	pytest   = "pytest"
	unittest = "unittest"
	django   = "django"
)

// pythonProgram is the interpreter as the PATH has it.
func pythonProgram() string {
	if runtime.GOOS == "windows" {
		return "python"
	}
	return "python3"
}

func pythonLauncher(words []string) int {
	if runner.OneOf(runner.ProgramName(words[0]), "uv", "poetry", "pdm", "pipenv", "hatch", "rye") && words[1] == "run" {
		return 2
	}
	return 0
}

// entryPoint is the Python code that a call starts, past the interpreter and coverage.
type entryPoint struct {
	// One of module and script is set. A program such as pytest counts as its module.
	module, script string
	// options are the interpreter's own, such as -W error.
	options []string
	// length counts the call's arguments up to the entry point's own.
	length int
}

func readEntryPoint(program string, args []string) entryPoint {
	var e entryPoint
	isInterpreter := runner.HasAnyPrefix(program, "python", "pypy")
	if !isInterpreter {
		e.start(program)
	}
	for e.length < len(args) && (isInterpreter && e.module+e.script == "" || e.module == "coverage") {
		arg := args[e.length]
		e.length++
		hasValue := e.length < len(args)
		switch {
		case e.module == "coverage" && (arg == "run" || runner.IsFlag(arg) && arg != "-m"):
			if hasValue && runner.OneOf(arg, "--source", "--rcfile", "--omit", "--include", "--data-file", "--context", "--concurrency") {
				e.length++
			}
		case hasValue && moduleFlag().MatchString(arg):
			if arg != "-m" {
				e.options = append(e.options, strings.TrimSuffix(arg, "m"))
			}
			e.module = args[e.length]
			e.length++
		case hasValue && runner.OneOf(arg, "-W", "-X"):
			e.options = append(e.options, arg, args[e.length])
			e.length++
		case arg == "-c":
			return entryPoint{}
		case runner.IsFlag(arg):
			e.options = append(e.options, arg)
		default:
			e.start(arg)
		}
	}
	return e
}

// moduleFlag matches -m, also at the end of other switches.
var moduleFlag = runner.Pattern(`^-[bBdEIOsSuq]*m$`)

func (e *entryPoint) start(file string) {
	e.module = ""
	e.script = ""
	switch name := path.Base(file); {
	case runner.OneOf(name, "django-admin", "django-admin.py"):
		e.module = django
	case name == "py.test":
		e.module = pytest
	case strings.HasSuffix(name, ".py"):
		e.script = file
	default:
		e.module = name
	}
}

func isRunTestsScript(file string) bool {
	return runner.OneOf(path.Base(file), "runtests.py", "run_tests.py", "run-tests.py")
}

// runner names the runner that the entry point is, and counts the arguments before its own.
// A project's runtests.py counts as unittest: the hooks report and narrow whichever runner it starts.
func (e entryPoint) runner(args []string) (name string, skip int) {
	isDjango := e.module == django || path.Base(e.script) == "manage.py" || e.module == "manage"
	switch {
	case e.module == pytest, e.module == unittest:
		return e.module, e.length
	case isDjango && e.length < len(args) && args[e.length] == "test":
		return django, e.length + 1
	case isRunTestsScript(e.script):
		return unittest, e.length
	}
	return "", 0
}

// entryPointOf keeps the folder of a script that is called as a program.
func entryPointOf(c runner.Call) entryPoint {
	e := readEntryPoint(c.Name(), c.Arguments())
	if e.script != "" && e.length == 0 {
		e.script = c.Words[c.Program].Text
	}
	return e
}

// command starts the entry point with the interpreter on the PATH. Isolation is dropped, as it would keep the hooks out.
func (e entryPoint) command() string {
	words := []string{pythonProgram()}
	for _, option := range e.options {
		if moduleFlag().MatchString(option + "m") {
			option = strings.NewReplacer("I", "", "E", "", "S", "").Replace(option)
		}
		if option != "-" {
			words = append(words, option)
		}
	}
	if e.script != "" {
		return runner.QuoteAll(append(words, e.script))
	}
	return runner.QuoteAll(append(words, "-m", e.module))
}

func adoptPytest(c runner.Call) (runner.Adoption, bool) {
	switches := []string{"v", "vv", "vvv", "verbose", "q", "quiet", "s", "x", "exitfirst", "ff", "lf", "ra", "rA", "rs", "l", "showlocals", "cov-branch", "cov-append", "no-cov", "no-cov-on-fail"}
	valued := []string{
		"cov", "cov-report", "cov-config", "cov-fail-under", "cov-context", "junitxml", "junit-xml", "html", "basetemp",
		"tb", "color", "durations", "maxfail", "verbosity", "n", "numprocesses", "dist", "nauto",
	}
	adoption := runner.Adoption{Program: pytest, Arguments: runner.WithoutFlags(c.Words[c.Args:], switches, valued)}
	if e := entryPointOf(c); e.length > 0 {
		adoption.Program = e.command()
	}
	return adoption, !c.HasFlag("collect-only", "co", "version", "benchmark-only", "codspeed")
}

// adoptUnittest is also for Django, which is started as a module so that it finds a project that is not installed.
func adoptUnittest(c runner.Call) (runner.Adoption, bool) {
	args := c.Words[c.Args:]
	if c.Runner == django {
		args = runner.WithoutFlags(args, []string{"failfast", "v2", "v3"}, []string{"v", "verbosity", "parallel", "shuffle"})
		return runner.Adoption{Program: entryPointOf(c).command() + " test", Arguments: args}, true
	}
	args = runner.WithoutFlags(args, []string{"verbose", "failfast"}, nil)
	return runner.Adoption{Program: entryPointOf(c).command(), Arguments: args}, true
}

func classifyPythonCall(c runner.Call) (runner.Kind, bool) {
	return runner.KindLint, runner.OneOf(entryPointOf(c).module, pythonLinters...)
}

// followPythonCall counts the script that starts a runner, and the files of tox and nox, among a check's scripts.
func followPythonCall(t *runner.Tracer, dir string, c runner.Call) {
	e := entryPointOf(c)
	if file := path.Join(dir, e.script); c.Runner != "" && runner.IsFile(t.Tree, file) {
		t.EnterOnce(file, "")
	}
	var tasks []runner.Task
	switch e.module {
	case "tox":
		tasks = toxTasks(t.Tree, dir, runner.TestTaskNames)
	case "nox":
		tasks = noxTasks(t.Tree, dir, runner.TestTaskNames)
	}
	if len(tasks) > 0 {
		t.FollowTask(tasks[0])
	}
}
