package cmake

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

const (
	googleTestMacros = "TEST TEST_F TEST_P TYPED_TEST TYPED_TEST_P GTEST_TEST"
	// These are Catch2's and doctest's. The title is the first string.
	titledTestMacros = "TEST_CASE SCENARIO TEST_CASE_METHOD SCENARIO_METHOD TEST_CASE_FIXTURE TEST_CASE_TEMPLATE " +
		"TEMPLATE_TEST_CASE TEMPLATE_TEST_CASE_METHOD TEMPLATE_LIST_TEST_CASE TEMPLATE_PRODUCT_TEST_CASE DOCTEST_TEST_CASE CATCH_TEST_CASE"
	// These are Boost's and Check's. The first argument is the name.
	namedTestMacros = "BOOST_AUTO_TEST_CASE BOOST_FIXTURE_TEST_CASE START_TEST"
	// These are Unity's and cmocka's. The first argument is a function.
	registeringMacros = "RUN_TEST cmocka_unit_test cmocka_unit_test_setup_teardown"

	disabledPrefix = "DISABLED_"
	cDisabling     = `^` + disabledPrefix + `|^[^{]*\{ (GTEST_SKIP|SKIP|TEST_IGNORE|TEST_IGNORE_MESSAGE) \(|` +
		`^[^{]*(\[\.[^\]]*\]|\[!(hide|mayfail|shouldfail)\]|doctest :: (skip|may_fail|should_fail) \( (true )?\))`
)

func cTests(u *source.Unit) []source.TestDef {
	registered := map[string]bool{}
	for i := range u.Tokens {
		if u.Is(i, registeringMacros) && u.Is(i+1, "(") {
			registered[u.Text(i+2)] = true
		}
	}
	var defs []source.TestDef
	for _, f := range u.Functions() {
		name, marks := cTestName(u, f)
		if registered[u.Text(f.Name)] {
			name = u.Text(f.Name)
		}
		if name == "" || isInMacro(u, f.Name) {
			continue
		}
		body := strings.TrimSpace(marks + " " + u.Gist(source.Span{From: f.Body.From - 1, To: u.End(f)}))
		defs = append(defs, source.TestDef{Name: name, Line: u.At(f.Name).Line, EndLine: u.At(u.End(f) - 1).Line, Body: body})
	}
	return defs
}

// isInMacro reports whether token i lies in the definition of a macro, and in no block of it.
func isInMacro(u *source.Unit, i int) bool {
	for before := range u.Back(i) {
		if u.Is(before, "#define ; { }") {
			return u.Is(before, "#define")
		}
	}
	return false
}

// cTestName gives the name of the test that a macro defines, and what else in its arguments decides how it runs.
// A disabled test keeps its plain name, so that disabling one is not taken for renaming it.
func cTestName(u *source.Unit, f source.Function) (name, marks string) {
	first := f.Params.From
	switch {
	case u.Is(f.Name, googleTestMacros) && u.Is(first+1, ","):
		name = u.Text(first) + "." + u.Text(first+2)
		if strings.Contains(name, disabledPrefix) {
			marks = disabledPrefix
		}
		return strings.ReplaceAll(name, disabledPrefix, ""), marks
	case u.Is(f.Name, namedTestMacros):
		return u.Text(first), ""
	case u.Is(f.Name, titledTestMacros):
		i := first
		for i < f.Params.To && u.At(i).Kind != source.Quoted {
			i++
		}
		for ; u.At(i).Kind == source.Quoted; i++ {
			name += source.Title(u.Text(i))
		}
		return name, u.Gist(source.Span{From: i, To: f.Params.To})
	}
	return "", ""
}

// findCTest knows GoogleTest's Prefix/Suite.Name/0, Suite/0.Name and Suite.Name<int>.
func findCTest(defs []source.TestDef, reported string) (source.TestDef, bool) {
	suites, test, _ := strings.Cut(strings.ReplaceAll(reported, disabledPrefix, ""), ".")
	for suite := range strings.SplitSeq(suites, "/") {
		name := suite + "." + test[:source.WordSize(test)]
		if i := slices.IndexFunc(defs, func(def source.TestDef) bool { return def.Name == name }); i >= 0 {
			return defs[i], true
		}
	}
	return source.FindByName(defs, reported, func(name string) string {
		// Catch2 adds the type to the title of a template.
		if cut := strings.LastIndex(name, " - "); cut > 0 {
			return name[:cut]
		}
		return source.WithoutParameters(name)
	})
}
