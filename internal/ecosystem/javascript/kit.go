package javascript

import (
	"context"
	"embed"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

//go:embed hooks/*.sh hooks/*js
var hookFiles embed.FS

// Detect finds the checks of each package and workspace.
func (Ecosystem) Detect(s runner.Survey) []runner.Check { return jsChecks(s) }

// The names of the runners.
const (
	nodeTest = "node"
	jest     = "jest"
	vitest   = "vitest"
	mocha    = "mocha"
	ava      = "ava"
	tape     = "tape"
)

var (
	testFileExtensions = []string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"}
	packageManagers    = []string{"npm", "pnpm", "yarn"}
	jsRunners          = []string{nodeTest, jest, vitest, mocha, ava, tape}
	// jsLinters are those whose names do not say "lint", and the best known.
	jsLinters = strings.Fields(`eslint prettier lunte biome standard semistandard ts-standard xo jshint jscs tsd tstyche attw flow knip depcheck
		cspell dprint oxfmt rome svelte-check vue-tsc size-limit bundlesize editorconfig-checker remark evalmd type-coverage template-oss-check`)
	// otherRunners have no hook. Their results are read from TAP or JUnit XML, or else from the exit code.
	otherRunners     = []string{"tap", "uvu", "jasmine", "karma", "qunit", "lab", "bnt", "borp"}
	npmFetchFailures = []string{"npm error code ENOTFOUND", "npm error code EAI_AGAIN", "npm error code ECONNREFUSED"}
	// reporters only pass on what the tests have left, or ask a service about the dependencies.
	reporters = []string{"codecov", "coveralls", "aud", "audit-ci", "better-npm-audit", "snyk"}
)

// Kit describes JavaScript's runners, linters and package scripts.
func (Ecosystem) Kit() runner.Kit {
	return runner.Kit{
		Name: "javascript",
		Runners: []runner.Runner{
			jsRunner(nodeTest, recogniseNodeTest, narrowJS), jsRunner(jest, recogniseBin(jest), narrowJS), jsRunner(vitest, recogniseBin(vitest), narrowJS),
			jsRunner(mocha, recogniseBin(mocha), narrowInHook), jsRunner(ava, recogniseBin(ava), narrowJS), jsRunner(tape, recogniseBin(tape), narrowInHook),
		},
		Manifests: []string{"package.json"},
		Programs:  slices.Concat([]string{"node", "npx", "tsc", "tsx", jest, vitest, mocha, ava, tape, "c8", "nyc"}, packageManagers, jsLinters),
		Variables: []string{"NODE_ENV", "NODE_OPTIONS"},
		Launcher:  jsLauncher,
		LauncherFlags: []string{
			"--reporter", "-r", "--package", "--require", "--include", "--exclude", "-x", "-n", "--extension", "--src", "--config", "--nycrc-path",
			"--lines", "--branches", "--functions", "--statements", "--report-dir", "--reports-dir", "-o", "--temp-dir",
		},
		Wrappers:           packageManagers,
		Classify:           classifyJSCall,
		WriteOut:           func(tree fs.FS, dir, command string) string { return readPackage(tree, dir).writeOut(command, 0) },
		Follow:             followPackage,
		Hooks:              hookFiles,
		Environment:        func(x *runner.Execution) string { return packageBinEnvironment(x) + withoutPlainProxy(x) },
		Reporting:          preloadEverywhere,
		Obstacles:          append([]string{"npx canceled due to missing packages"}, npmFetchFailures...),
		ForeignFolders:     []string{"node_modules"},
		LibraryPaths:       []string{"node_modules/"},
		ProgramPaths:       []string{"node_modules/"},
		CoverageTools:      []string{"nyc", "c8"},
		CoverageShortfalls: []string{"error: coverage for", "coverage threshold for", "does not meet global threshold"},
		ProbesMayHide:      []string{"check-coverage", "checkcoverage", "threshold", "--100"},
		CoverageSwitches:   []string{"collectcoverage:", `collectcoverage"`, "enabled:"},
		MissingFilePhrases: []string{"failed to resolve"},
		MissingDependency:  missingJSDependency,
		IsFetchFailure:     func(line string) bool { return runner.HasAnyPrefix(line, npmFetchFailures...) },
		Unstartable:        runner.Finding(`spawn(?:Sync)? ([\w.+-]+) ENOENT`),
	}
}

type narrower = func(context.Context, *runner.Execution, runner.Call, runner.Choice) (runner.Narrowing, bool)

func jsRunner(name string, recognise func(string, []string) (int, bool), narrow narrower) runner.Runner {
	hasOneProcess := runner.OneOf(name, mocha, tape)
	r := runner.Runner{
		Name: name, Recognise: recognise, Programs: []string{"node"}, Isolates: !hasOneProcess, Extensions: testFileExtensions,
		Adopt: adoptJSRunner, Narrow: narrow, Affected: affectedJS, Traces: name != ava, Filters: hasOneProcess, TakesForUnit: takesForJSUnit,
		Instrument: func(x *runner.Execution, c runner.Call) []runner.Edit {
			edits := []runner.Edit{x.Launch(c)}
			if c.Runner == nodeTest {
				edits = append(edits, runner.RemoveWords(c, "--test-update-snapshots", "--watch", "--watch-preserve-output")...)
			}
			return edits
		},
	}
	if runner.OneOf(name, jest, vitest, mocha) {
		r.Warm = newWarmRunner
		r.StartsAfresh = true
		r.StartsSlowly = true
	}
	return r
}

// adoptJSRunner calls a runner by its name, which the PATH of a check finds wherever it is installed.
func adoptJSRunner(c runner.Call) (runner.Adoption, bool) {
	return runner.Adoption{Program: c.Name(), Arguments: c.Words[c.Program+1:]}, true
}

func jsLauncher(words []string) int {
	switch name := runner.ProgramName(words[0]); {
	case runner.OneOf(name, "npx", "bunx", "c8", "nyc"):
		return 1
	case runner.OneOf(name, packageManagers...) && words[1] == "exec":
		return 2
	case runner.OneOf(name, "pnpm", "yarn") && (runner.OneOf(words[1], jest, vitest, mocha, ava, tape, "tsc", "c8", "nyc") || runner.OneOf(words[1], jsLinters...)):
		return 1
	}
	return 0
}

func recogniseNodeTest(program string, args []string) (int, bool) {
	return 0, runner.OneOf(program, "node", "tsx") && slices.Contains(args, "--test")
}

// recogniseBin recognises a package's program, also where node is given its file.
func recogniseBin(bin string) func(string, []string) (int, bool) {
	return func(program string, args []string) (int, bool) {
		if !runner.OneOf(program, "node", "tsx") {
			return 0, runner.OneOf(program, bin, "_"+bin, bin+".js")
		}
		at := slices.IndexFunc(args, func(arg string) bool {
			return strings.Contains(arg, "node_modules/") && runner.OneOf(path.Base(arg), bin, "_"+bin, bin+".js", bin+".mjs")
		})
		return at + 1, at >= 0
	}
}

func classifyJSCall(c runner.Call) (runner.Kind, bool) {
	name := c.Name()
	args := c.Arguments()
	isBareName := !strings.ContainsAny(c.Words[c.Program].Text, "./")
	saysLint := isBareName && strings.Contains(name, "lint") && name != "golangci-lint"
	isLinter := saysLint || runner.OneOf(name, jsLinters...)
	reportsCoverage := c.Program > 0 && runner.OneOf(name, "report", "check-coverage")
	unversioned, _, _ := strings.Cut(name, "@")
	audits := runner.OneOf(unversioned, packageManagers...) && len(args) > 0 && args[0] == "audit"
	switch {
	case runner.OneOf(name, otherRunners...):
		return runner.KindTest, true
	case runner.OneOf(name, "tsc", "tsgo"):
		return runner.KindBuild, slices.Contains(args, "--noEmit")
	case reportsCoverage, audits, runner.OneOf(name, reporters...), isLinter && slices.ContainsFunc(args, rewritesFiles):
		return "", true
	}
	return runner.KindLint, isLinter
}

func rewritesFiles(flag string) bool { return runner.OneOf(flag, "--fix", "--write", "-w", "--apply") }

// packageBinEnvironment lets a package script find its programs as it would under npm.
func packageBinEnvironment(x *runner.Execution) string {
	script := "unset NODE_TEST_CONTEXT; "
	for _, dir := range slices.Backward(runner.Upwards(x.Dir)) {
		if bin := path.Join(dir, "node_modules/.bin"); runner.Exists(x.Tree, bin) {
			script += "PATH=" + runner.Quote(runner.PathEntry(filepath.Join(x.Job.Root, bin))) + ":$PATH; "
		}
	}
	return script
}

// withoutPlainProxy lets tests reach a server that they start. An older axios ignores no_proxy, and would ask the sandbox's
// proxy for it, which is outside. Registries are reached through https_proxy.
func withoutPlainProxy(x *runner.Execution) string {
	hasAxios := slices.ContainsFunc(runner.Upwards(x.Dir), func(dir string) bool { return runner.Exists(x.Tree, path.Join(dir, "node_modules/axios")) })
	if x.Job.Check.Kind != runner.KindTest || !hasAxios {
		return ""
	}
	return "unset http_proxy HTTP_PROXY; "
}

// preloadEverywhere reaches the runners that a wrapper starts.
func preloadEverywhere(x *runner.Execution) string {
	if !x.Wrapped {
		return ""
	}
	return runner.Extend("NODE_OPTIONS", `--require "`+x.Hook("preload.cjs")+`"`)
}
