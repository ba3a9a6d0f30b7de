package source

import (
	"slices"
	"strings"
)

// runnerNames are the words by which a runner shows in a program's arguments, variables, modules and stack.
const runnerNames = "pytest unittest jest vitest mocha jasmine junit testng surefire rspec minitest phpunit gtest bats trunner"

// looksForTest reports whether the string at i is a mark of tests that the code seeks in its own stack or name, or a runner's
// name that it seeks in its surroundings.
func (in Inspection) looksForTest(i int) bool {
	const (
		stack = "getStackTrace stackTrace StackWalker Backtrace debug_backtrace FuncForPC _getframe currentframe f_back f_code " +
			"extract_stack format_stack"
		program      = "Executable current_exe $PROGRAM_NAME program_invocation_name program_invocation_short_name getprogname __progname"
		surroundings = "argv execArgv ARGV $argv environ modules $LOADED_FEATURES globalThis getProperty get_included_files"
	)
	if in.Reads(i-1, "== test") && strings.Contains(in.Text(i-2), "FUNCNAME[") {
		return true
	}
	if in.At(i).Kind != Quoted || strings.Contains(in.Text(i), " ") || !in.isSought(i) {
		return false
	}
	text := Unquote(in.Text(i))
	namesRunner := speaksOf(text, runnerNames)
	if !namesRunner && !speaksOf(text, "test tests spec") {
		return false
	}
	near := in.around(i)
	readsStack := in.Mentions(near, stack) || in.readsAny(near, "inspect . stack", "Error ( ) . stack", "debug . Stack", "runtime . Stack", "runtime . Caller")
	readsOwnName := in.Mentions(near, program) ||
		in.readsAny(near, "os . Args [ 0 ]", "sys . argv [ 0 ]", "process . argv [ 1 ]", "require . main", "thread :: current ( )")
	// What is compared whole is a subcommand. A program's name has a folder or an ending around the mark.
	isWhole := in.Is(i-1, "== ===")
	return readsStack || !isWhole && (readsOwnName || namesRunner && in.Mentions(near, surroundings))
}

// isSought is like [Inspection.SearchesFor], but also knows patterns and the functions of more libraries.
func (in Inspection) isSought(i int) bool {
	const searches = "include? end_with? start_with? match? match search grep starts_with str_contains str_starts_with str_ends_with " +
		"strpos stripos preg_match strstr find matches equals"
	return in.SearchesFor(i) || in.Is(in.Parent[i]-1, searches) || in.Reads(i+1, ". test (") || in.Reads(i-2, "= ~")
}

// around gives the tokens shortly before and after token i, within its function if it is in one.
func (in Inspection) around(i int) Span {
	near := Span{i - maxTokenDistance, i + maxTokenDistance/2}
	if !in.InFunction(i) {
		return Span{i - maxTokenDistance/4, i + maxTokenDistance/4}
	}
	body := in.Enclosing(i).Body
	return Span{max(near.From, body.From), min(near.To, body.To)}
}

// readsAny reports whether one of the runs of tokens starts in s.
func (in Inspection) readsAny(s Span, runs ...string) bool {
	for i := s.From; i < s.To; i++ {
		if slices.ContainsFunc(runs, func(run string) bool { return in.Reads(i, run) }) {
			return true
		}
	}
	return false
}
