package cmake

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// testWord matches a name of which one word says test: BUILD_TESTING, unit_tests, CartTest, GTest, but not latest.
var testWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[^A-Za-z])(?i:(unit|google|doc|g|c)?test(s|ing)?|catch2?|gmock)([^A-Za-z]|$)|[a-z]Tests?([^a-z]|$)`)
})

func saysTest(name string) bool { return testWord().MatchString(name) }

// markTestCommands marks the commands that register tests, and those that build or configure a target for tests.
// A program that a test merely runs stays with the product.
func markTestCommands(commands []cmakeCommand) {
	targets := map[string]bool{}
	for _, c := range commands {
		hasTestSource := c.name == "add_executable" && slices.ContainsFunc(c.args, isTestSource)
		if hasTestSource || strings.HasSuffix(c.name, "_discover_tests") {
			targets[c.arg(0)] = true
		}
	}
	for i, c := range commands {
		subject := c.arg(0)
		switch {
		case c.name == "list" || c.name == "file":
			commands[i].forTests = saysTest(c.arg(1))
		case c.name == "set_property":
			commands[i].forTests = subject == "TEST" || subject == "TARGET" && (targets[c.arg(1)] || saysTest(c.arg(1)))
		case c.name == "fetchcontent_makeavailable":
			commands[i].forTests = !slices.ContainsFunc(c.args, func(name string) bool { return !saysTest(name) })
		case source.Named(c.name, "target_* add_executable add_library add_dependencies set_target_properties "+
			"add_subdirectory include set option find_package fetchcontent_declare"):
			commands[i].forTests = targets[subject] || saysTest(subject)
		default:
			commands[i].forTests = saysTest(c.name)
		}
	}
}

func isTestSource(file string) bool {
	return source.Named(path.Base(file), cTestNames) || source.HasAnyPrefix(file, "test/", "tests/")
}

// isTestBlock reports whether a block is guarded by a switch for tests, is a loop or a helper that
// registers tests, or holds nothing else.
func isTestBlock(opener cmakeCommand, inside []cmakeCommand) bool {
	hasTests := slices.ContainsFunc(inside, func(c cmakeCommand) bool { return c.forTests })
	switch {
	case source.OneOf(opener.name, "function macro"):
		return saysTest(opener.arg(0)) || slices.ContainsFunc(inside, registersTests)
	case opener.name == "foreach" && slices.ContainsFunc(inside, registersTests):
		return true
	case hasTests && slices.ContainsFunc(opener.args, saysTest):
		return true
	}
	return hasTests && !slices.ContainsFunc(inside, func(c cmakeCommand) bool { return !c.forTests && !source.OneOf(c.name, "else elseif message") })
}

func registersTests(c cmakeCommand) bool { return c.forTests && saysTest(c.name) }
