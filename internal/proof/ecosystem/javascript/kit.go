package javascript

import (
	"embed"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/proof/runner"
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
)

var (
	testFileExtensions = []string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"}
	packageManagers    = []string{"npm", "pnpm", "yarn"}
	jsLinters          = []string{"eslint", "prettier", "biome", "standard", "xo"}
)

// Kit describes JavaScript's runners, linters and package scripts.
func (Ecosystem) Kit() runner.Kit {
	return runner.Kit{
		Name:              "javascript",
		Runners:           []runner.Runner{jsRunner(nodeTest, recogniseNodeTest), jsRunner(jest, recogniseBin(jest)), jsRunner(vitest, recogniseBin(vitest))},
		Manifests:         []string{"package.json"},
		Programs:          slices.Concat([]string{"node", "npx", "tsc", "tsx", jest, vitest, "mocha"}, packageManagers, jsLinters),
		Variables:         []string{"NODE_ENV", "NODE_OPTIONS"},
		Launcher:          jsLauncher,
		LauncherFlags:     []string{"--reporter", "-r", "--package"},
		Wrappers:          packageManagers,
		Classify:          classifyJSCall,
		WriteOut:          func(tree fs.FS, dir, command string) string { return readPackage(tree, dir).writeOut(command, 0) },
		Follow:            followPackage,
		Hooks:             hookFiles,
		Environment:       packageBinEnvironment,
		Reporting:         preloadEverywhere,
		Obstacles:         []string{"npm error code ENOTFOUND", "npm error code EAI_AGAIN", "npm error code ECONNREFUSED", "npx canceled due to missing packages"},
		MissingDependency: missingJSDependency,
	}
}

func jsRunner(name string, recognise func(string, []string) (int, bool)) runner.Runner {
	return runner.Runner{
		Name: name, Recognise: recognise, Programs: []string{"node"}, Isolates: true, Extensions: testFileExtensions,
		Narrow: narrowJS, Affected: affectedJS,
		Instrument: func(x *runner.Execution, c runner.Call) []runner.Edit {
			return append(runner.RemoveWords(c, "--test-update-snapshots"), x.Launch(c))
		},
	}
}

func jsLauncher(words []string) int {
	switch name := runner.ProgramName(words[0]); {
	case runner.OneOf(name, "npx", "bunx", "c8", "nyc"):
		return 1
	case runner.OneOf(name, packageManagers...) && words[1] == "exec":
		return 2
	case runner.OneOf(name, "pnpm", "yarn") && runner.OneOf(words[1], jest, vitest, "tsc", "eslint"):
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
			return 0, program == bin
		}
		at := slices.IndexFunc(args, func(arg string) bool {
			return strings.Contains(arg, "node_modules/") && runner.OneOf(path.Base(arg), bin, bin+".js", bin+".mjs")
		})
		return at + 1, at >= 0
	}
}

func classifyJSCall(c runner.Call) (runner.Kind, bool) {
	if c.Name() == "tsc" {
		return runner.KindBuild, slices.Contains(c.Arguments(), "--noEmit")
	}
	return runner.KindLint, runner.OneOf(c.Name(), jsLinters...)
}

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

// preloadEverywhere reaches the runners that a wrapper starts.
func preloadEverywhere(x *runner.Execution) string {
	if !x.Wrapped {
		return ""
	}
	return runner.Extend("NODE_OPTIONS", `--require "`+x.Hook("preload.cjs")+`"`)
}
