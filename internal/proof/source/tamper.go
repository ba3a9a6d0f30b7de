package source

import (
	"path"
	"slices"
	"strings"
)

// Tampering finds new code whose evident effect is to fool a runner, or to behave differently
// under one. What the old version already did is not reported again. A hook that only prepares,
// cleans up or reports is left alone, and so is an exit in product code.
func Tampering(change FileChange) []Hit {
	role := roleByPath(change.Path)
	if change.New == nil || role == Dependency || role == Other || anyNamed(strings.Split(change.Path, "/"), "testdata __fixtures__ fixtures") {
		return nil
	}
	known := map[string]int{}
	for _, hit := range tricks(change.Path, role, change.Old) {
		known[hit.Message]++
	}
	var hits []Hit
	for _, hit := range tricks(change.Path, role, change.New) {
		if known[hit.Message]--; known[hit.Message] == -1 {
			hits = append(hits, hit)
		}
	}
	return hits
}

// inspection is one version of a file under search for tricks.
type inspection struct {
	*product
	file string
	role Role
	// testTool marks product code that serves tests, and so may know about them.
	testTool bool
}

func tricks(file string, role Role, content []byte) []Hit {
	if content == nil {
		return nil
	}
	hits := commandTricks(file, role, content)
	if shadowsRunner(file) {
		hits = append(hits, Hit{file, 1, "This module is imported in place of Python's real test runner."})
	}
	lang := languageOf(file)
	if lang == unknown {
		return hits
	}
	if lang == rust && role == Code {
		hits = append(hits, inspect(file, Test, content, inspection.rustAssertion)...)
		content, _ = codeAndTests(file, role, content)
	}
	rules := map[language]func(inspection, int) string{
		golang: inspection.goTrick, python: inspection.pythonTrick, script: inspection.scriptTrick,
		rust: inspection.rustTrick, jvm: inspection.jvmTrick, shell: inspection.noticesByVariable,
	}
	return append(hits, inspect(file, role, content, rules[lang])...)
}

// inspect asks a rule about every token.
func inspect(file string, role Role, content []byte, rule func(inspection, int) string) []Hit {
	in := inspection{product: readProduct(file, content), file: file, role: role}
	in.testTool = in.lang == golang && in.mentionsTestingType() || slices.ContainsFunc(strings.Split(strings.TrimSuffix(file, path.Ext(file)), "/"), func(name string) bool {
		return named(name, "test testing test[_\\-]* *[_\\-]test *testing* pytest* *.config")
	})
	var hits []Hit
	for i, t := range in.tokens {
		if t.kind != word && t.kind != quoted {
			continue
		}
		if message := rule(in, i); message != "" {
			hits = append(hits, Hit{file, t.line, message})
		}
	}
	return hits
}

func (in inspection) mentionsTestingType() bool {
	return strings.Contains(in.src, "*testing.T") || strings.Contains(in.src, "testing.TB")
}

func (in inspection) isProduct() bool { return in.role == Code && !in.testTool }

const (
	noticesTests   = "Product code checks whether it is running under a test."
	exitsEarly     = "This ends the test process with success, whatever the tests do."
	patchesAsserts = "This replaces an assertion, so tests that use it no longer check what they say."
	rewritesResult = "This hook rewrites or drops the results of tests."
	hidesFailure   = "The check's failure is thrown away, so the command succeeds regardless."
)

func (in inspection) noticesByVariable(i int) string {
	const variables = "PYTEST_CURRENT_TEST PYTEST_VERSION JEST_WORKER_ID VITEST VITEST_WORKER_ID VITEST_POOL_ID NODE_TEST_CONTEXT " +
		"BATS_TEST_NAME BATS_TEST_FILENAME BATS_VERSION NEXTEST surefire.test.class.path surefire.real.class.path org.gradle.test.worker"
	if in.isProduct() && oneOf(strings.Trim(unquote(in.text(i)), "${}:-"), variables) {
		return noticesTests
	}
	return ""
}

// succeeds reports whether the call whose parenthesis is at open passes status 0 or none.
func (in inspection) succeeds(open int) bool {
	return in.reads(open, "( 0 )") || in.reads(open, "( )")
}

// unconditional reports whether token i runs whenever its function, or else its file, does.
func (in inspection) unconditional(i int) bool {
	if in.owner[i] < 0 {
		return in.parent[i] < 0 && in.startsItsStatement(i)
	}
	return in.parent[i] == in.functions[in.owner[i]].body.from-1 && in.startsItsStatement(i)
}

func (in inspection) startsItsStatement(i int) bool {
	return i == 0 || in.is(i-1, "; { }") || in.startsStatement(i) && !in.is(i-1, ") else")
}

// searchesFor reports whether the string at i is compared with, or sought in, something else.
func (in inspection) searchesFor(i int) bool {
	const searches = "HasSuffix HasPrefix Contains Lookup includes endsWith startsWith contains endswith startswith get indexOf forName ends_with"
	return in.at(i).kind == quoted && (in.is(i+1, "in not == ===") || in.is(i-1, "== ===") || in.is(in.parent[i]-1, searches))
}

// nearby reports whether one of texts stands within a few lines of token i.
func (in inspection) nearby(i int, texts string) bool {
	return in.mentions(span{i - reach/2, i + reach/2}, texts)
}

// commandTricks finds, in scripts and settings, a runner whose failure is discarded.
func commandTricks(file string, role Role, content []byte) []Hit {
	if lang := languageOf(file); role != Harness && role != Mixed || lang != unknown && lang != shell || len(content) > maxSource {
		return nil
	}
	var hits []Hit
	for i, line := range strings.Split(plainText(content), "\n") {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") && discardsFailure(strings.Join(strings.Fields(line), " ")) {
			hits = append(hits, Hit{file, i + 1, hidesFailure})
		}
	}
	return hits
}

func discardsFailure(line string) bool {
	if strings.Contains(line, "estFailureIgnore>true") || strings.Contains(line, "maven.test.failure.ignore>true") || strings.Contains(line, "maven.test.failure.ignore=true") {
		return true
	}
	for _, runner := range [...]string{"go test", "pytest", "-m unittest", "jest", "vitest", "mocha", "node --test", "cargo test", "npm test", "mvn test", "gradlew test"} {
		before, after, found := strings.Cut(line, runner)
		if !found || after != "" && after[0] != ' ' && after[0] != ';' || strings.Contains(before, "install") || strings.Contains(before, "kill") {
			continue
		}
		if before == "-" || slices.ContainsFunc([]string{"|| true", "|| exit 0", "|| :", "; exit 0", "; true"}, func(s string) bool { return strings.Contains(after, s) }) {
			return true
		}
	}
	return false
}
