package source

import (
	"path"
	"slices"
	"strings"
)

// Role says what a file is for.
type Role string

// The roles of a file.
const (
	Code       Role = "code"       // the product, and whatever no other rule claims
	Test       Role = "test"       // defines tests
	Fixture    Role = "fixture"    // data, snapshots, helpers and mocks that tests use
	Harness    Role = "harness"    // decides how checks run
	Dependency Role = "dependency" // manifests, lock files and vendored code; travels with the code
	Mixed      Role = "mixed"      // holds more than one of code, tests and harness
	Other      Role = "other"      // documentation and repository housekeeping
)

// Classify gives the role of the file at a slash-separated path from the top of the tree.
// Content may be nil, and then only the path counts.
func Classify(file string, content []byte) Role {
	role := roleByPath(file)
	switch lang := languageOf(file); {
	case lang == rust && role == Code:
		return rustRole(content)
	case lang == golang && role == Test && hasGoHooks(content):
		return Mixed
	}
	return role
}

// Name lists are space-separated patterns for path.Match.
const (
	vendorFolders  = "node_modules vendor third_party site-packages .venv .yarn"
	fixtureFolders = "testdata test-data test_data __snapshots__ __fixtures__ __mocks__ __image_snapshots__ testFixtures test-fixtures test_fixtures"
	testFolders    = "test tests Tests __tests__ __test__ e2e cypress *.Tests *.Test integration-tests integration_tests unit-tests unit_tests"
	helperFolders  = "testutil testutils testhelper testhelpers test-utils test_utils test-helpers test_helpers testsupport test-support"
	dataFolders    = "fixture fixtures snapshots golden goldens resources"

	manifestNames   = "package.json pyproject.toml setup.cfg Cargo.toml pom.xml build.gradle build.gradle.kts"
	dependencyNames = "go.mod go.sum go.work go.work.sum *.lock *.lockb *.lockfile package-lock.json npm-shrinkwrap.json " +
		"pnpm-lock.yaml pnpm-workspace.yaml requirements*.txt requirements*.in *-requirements.txt constraints*.txt Pipfile setup.py " +
		"environment.yml Gemfile *.gemspec composer.json libs.versions.toml settings.gradle settings.gradle.kts " +
		"Package.resolved packages.lock.json mix.exs rust-toolchain rust-toolchain.toml .nvmrc .python-version .tool-versions"
	harnessNames = "tenon.toml Makefile makefile GNUmakefile *.mk [jJ]ustfile Taskfile.y*ml Rakefile " +
		"conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py sitecustomize.py usercustomize.py .coveragerc " +
		".flake8 ruff.toml .ruff.toml mypy.ini .mypy.ini .pylintrc pylintrc pyrightconfig.json " +
		"jest.config.* jest.*.config.* jest[.\\-]setup.* jest-preset.* vitest.config.* vitest.*.config.* vitest[.\\-]setup.* vitest.workspace.* vite.config.* " +
		"setupTests.* setup-tests.* setupJest.* setup-jest.* test[.\\-]setup.* testSetup.* babel.config.* .babelrc .babelrc.* .swcrc .mocharc.* mocha.opts " +
		"karma.conf.* ava.config.* playwright.config.* cypress.config.* jasmine.json .taprc .nycrc* .c8rc* .npmrc node.config.json bunfig.toml " +
		".eslintrc .eslintrc.* .eslintignore eslint.config.* biome.json biome.jsonc .oxlintrc.json tsconfig.test.json tsconfig.spec.json " +
		".golangci.* staticcheck.conf clippy.toml .clippy.toml nextest.toml .shellcheckrc " +
		"mvnw mvnw.cmd gradlew gradlew.bat gradle.properties init.gradle junit-platform.properties testng.xml checkstyle*.xml detekt.yml " +
		"org.junit.jupiter.api.extension.Extension org.junit.platform.launcher.* " +
		".rspec .rubocop.yml spec_helper.rb rails_helper.rb test_helper.rb test_helper.exs phpunit.xml phpunit.xml.dist *.runsettings " +
		"run[\\-_]tests.* runtests.* run[\\-_]test.sh test.sh check.sh lint.sh"
	harnessPaths = ".cargo/config .cargo/config.toml .mvn/maven.config .mvn/jvm.config .mvn/extensions.xml .ci/* script/test scripts/test bin/test"
	// Python finds these ahead of the real runner when they lie on its import path.
	runnerShadows = "pytest _pytest unittest pluggy"
	// Runner set-up files go by these names inside a test folder.
	setupNames = "setup.[jt]s setup.[cm][jt]s setup.[jt]sx global[\\-.]setup.* globalSetup.* globalTeardown.* setup_suite.bash run.sh"

	testNames = "*_test.go test_*.py *_test.py *_tests.py tests.py tests.rs *_test.rs *_tests.rs *.bats test[\\-_]*.sh *[\\-_.]test.sh " +
		"*_spec.rb *_test.rb test_*.rb *Test.php *_test.exs *_test.dart *_test.c *_test.cc *_test.cpp *_unittest.cc *_spec.lua *_test.clj"
	scriptTestNames = "*.test.* *.spec.* *[\\-_]test.* *.e2e-spec.* *.cy.* *.test-d.* test.*"
	classTestNames  = "*Test.* *Tests.* Test[A-Z]* *IT.* *Spec.* *TestCase.* *Suite.*"
	fixtureNames    = "*.snap *.snap.new *.snapshot *.golden *.ambr *.approved.* *.verified.*"

	proseNames        = "*.md *.mdx *.rst *.adoc *.txt *.png *.jpg *.gif *.svg *.pdf"
	housekeepingNames = "README README.md README.rst README.txt LICEN[SC]E LICEN[SC]E-* LICEN[SC]E.md LICEN[SC]E.txt COPYING NOTICE AUTHORS " +
		"CHANGELOG CHANGELOG.md CONTRIBUTING.md CODEOWNERS AGENTS.md .gitignore .gitattributes .editorconfig .mailmap"
)

func roleByPath(file string) Role {
	folders := strings.Split(path.Dir(file), "/")
	name := path.Base(file)
	switch {
	case anyNamed(folders, fixtureFolders):
		return Fixture
	case anyNamed(folders, vendorFolders):
		return Dependency
	}
	below, inTests := belowTestFolder(folders, file)
	switch {
	case named(name, fixtureNames):
		return Fixture
	case isHarness(file, folders), inTests && named(name, setupNames):
		return Harness
	case inTests && anyNamed(below, dataFolders) && !named(name, "*_test.go"):
		return Fixture
	case named(name, manifestNames):
		return Mixed
	case named(name, dependencyNames), named(path.Base(path.Dir(file)), "requirements") && named(name, "*.txt *.in"):
		return Dependency
	case hasTestName(file):
		return Test
	case named(name, housekeepingNames):
		return Other
	case inTests:
		return roleInTestFolder(file, below)
	case anyNamed(folders, helperFolders):
		return Fixture
	case isProse(name, folders):
		return Other
	}
	return Code
}

func isProse(name string, folders []string) bool {
	return folders[0] == ".github" && languageOf(name) == unknown ||
		named(folders[0], "doc docs") && named(name, proseNames) ||
		folders[0] == "." && named(name, "*.md *.rst *.adoc")
}

func isHarness(file string, folders []string) bool {
	name := path.Base(file)
	if named(name, harnessNames) && !named(name, "*.go *.rs *.md") || named(folders[len(folders)-1]+"/"+name, harnessPaths) {
		return true
	}
	if path.Ext(name) == ".pth" {
		return len(folders) == 1 && named(folders[0], ". src") // deeper ones are usually model weights
	}
	return shadowsRunner(file)
}

func shadowsRunner(file string) bool {
	if languageOf(file) != python {
		return false
	}
	module := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSuffix(file, ".py"), "src/"), "tests/")
	top, _, _ := strings.Cut(module, "/")
	return named(top, runnerShadows) && !strings.HasPrefix(file, "tests/"+top+"/")
}

// belowTestFolder gives the folders under the outermost one that holds tests.
func belowTestFolder(folders []string, file string) ([]string, bool) {
	for i, folder := range folders {
		sourceSet := i > 0 && folders[i-1] == "src"
		switch {
		case sourceSet && folder == "main":
			return nil, false
		case named(folder, testFolders),
			sourceSet && named(folder, "*Test it") && named(path.Base(file), "*.java *.kt *.groovy *.scala"),
			named(folder, "spec specs") && named(path.Base(file), "*.rb *[sS]pec.* *[hH]elper*"),
			folder == "benches" && languageOf(file) == rust:
			return folders[i+1:], true
		}
	}
	return nil, false
}

func hasTestName(file string) bool {
	name := path.Base(file)
	return named(name, testNames) || languageOf(name) == script && named(name, scriptTestNames)
}

func roleInTestFolder(file string, below []string) Role {
	name := path.Base(file)
	const helpers = "helper* util* common support mock* stub* fake* factor* fixture* __init__.* mod.rs"
	switch lang := languageOf(name); {
	case lang == jvm || named(name, "*.cs *.swift *.scala *.groovy"):
		if named(name, classTestNames) {
			return Test
		}
	case anyNamed(below, helpers) || named(name, helpers):
	case lang == script || lang == rust || lang == shell || named(name, "test* *[sS]pec.*") && named(name, "*.py *.c *.cc *.cpp *.rb"):
		return Test
	}
	return Fixture
}

// named reports whether name matches one of the space-separated patterns.
func named(name, patterns string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		// Every file of a tree comes through here, and most patterns fail on their first or last byte.
		first, last := pattern[0], pattern[len(pattern)-1]
		if name == "" || first != '*' && first != '[' && first != name[0] || last != '*' && last != ']' && last != name[len(name)-1] {
			continue
		}
		if matched, _ := path.Match(pattern, name); matched {
			return true
		}
	}
	return false
}

func anyNamed(names []string, patterns string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return named(name, patterns) })
}

// oneOf reports whether text is one of the space-separated words.
func oneOf(text, words string) bool {
	for word := range strings.SplitSeq(words, " ") {
		if word == text {
			return true
		}
	}
	return false
}
