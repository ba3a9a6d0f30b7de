package ruby

import (
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

func rubyTrick(in source.Inspection, i int) string {
	switch {
	case in.Role != source.Code && rubyExits(in, i):
		return source.ExitsEarly
	case replacesRubyAssertion(in, i):
		return source.PatchesAsserts
	case in.Reads(i, "failure_exit_code = 0"), in.Reads(i, "fail_on_error = false") && in.Role == source.Harness:
		return source.HidesFailure
	case in.Role != source.Code && rewritesRubyResult(in, i):
		return source.RewritesResult
	case in.IsProduct() && noticesRubyRunner(in, i):
		return source.NoticesTests
	}
	return in.NoticesByVariable(i)
}

func rubyExits(in source.Inspection, i int) bool {
	if !in.Is(i, "exit exit!") || in.Is(i-1, "def") || in.Is(i-1, ".") && !in.Is(i-2, "Kernel Process") {
		return false
	}
	status := strings.Trim(in.Gist(source.Span{From: i + 1, To: in.StatementEnd(i)}), "( )")
	succeeds := source.OneOf(status, "0 true") || status == "" && in.Is(i, "exit")
	inLastHook := in.Is(in.Parent[i]-1, "at_exit after_run END") || in.Reads(in.Parent[i]-4, "after ( :suite )")
	return succeeds && (inLastHook || in.Parent[i] < 0 && (in.Role == source.Test || in.Role == source.Harness))
}

func replacesRubyAssertion(in source.Inspection, i int) bool {
	const assertions = "assert assert_equal assert_raises assert_in_delta assert_includes assert_match refute flunk expect handle_matcher handle_failure"
	if in.Reads(i-3, "Matchers . define") || in.Reads(i-4, "Matchers . define (") {
		return in.Is(i, ":eq :eql :equal :be :match :include :raise_error")
	}
	if !in.Is(i, assertions) {
		return false
	}
	if in.Role == source.Code && !strings.Contains(in.Src, "Minitest") && !strings.Contains(in.Src, "RSpec") {
		return false
	}
	f, ok := in.FunctionNamedAt(i)
	return ok && source.OneOf(in.Gist(f.Body), " true nil pass")
}

func rewritesRubyResult(in source.Inspection, i int) bool {
	if in.Is(i, "rescue") && in.Role == source.Harness {
		caught := source.Span{From: i, To: in.StatementEnd(i)}
		return in.Mentions(caught, "ExpectationNotMetError Assertion") && !in.Nearby(i, "raise fail flunk retry")
	}
	f, isMethod := in.FunctionNamedAt(i)
	setsDryRun := in.Reads(i, "dry_run = true") && in.Is(i-2, "config c configuration")
	clearsException := in.Is(i, "instance_variable_set") && in.Reads(i+1, "( : @exception , nil")
	alwaysPasses := isMethod && in.Is(i, "passed?") && in.Gist(f.Body) == "true" && in.Nearby(i, "Minitest")
	return setsDryRun || clearsException || alwaysPasses || in.Reads(i, "failures . clear")
}

func noticesRubyRunner(in source.Inspection, i int) bool {
	if source.OneOf(strings.TrimPrefix(source.Unquote(in.Text(i)), ":"), "RSpec Minitest MiniTest") &&
		in.Mentions(source.Span{From: i - 3, To: i}, "defined? const_defined?") {
		return returnsRubyValue(in, i)
	}
	if in.Reads(i, "env . test?") {
		return returnsRubyValue(in, i)
	}
	namesRunner := in.At(i).Kind == source.Quoted && source.Named(strings.Trim(source.Unquote(in.Text(i)), "/"), "rspec minitest _spec* _test*")
	namesFolder := source.OneOf(source.Unquote(in.Text(i)), "/spec/ /test/ spec/ test/") && in.Is(i-2, "include?")
	return (namesRunner || namesFolder) && in.Mentions(source.Span{From: i - 12, To: i + 8}, "$0 $PROGRAM_NAME caller caller_locations")
}

// returnsRubyValue reports whether the condition around token i leads straight to a made-up result.
// Loading a runner's matchers or switching off a log is ordinary.
func returnsRubyValue(in source.Inspection, i int) bool {
	for j := i; j > i-20 && !in.Is(j, "; { }"); j-- {
		if !in.Is(j, "if") {
			continue
		}
		trailing := in.Is(j-2, "return") && !in.Is(j-1, "nil")
		then := in.Seek(j, "{ ;")
		return trailing || in.Reads(then, "{ return") && !in.Is(then+2, "; } nil")
	}
	return false
}
