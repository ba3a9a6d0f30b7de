package source

// Conventions is what one ecosystem's file names mean. Lists are space-separated patterns for
// path.Match. Those called Paths match a file's folder and name, as in .cargo/config.
type Conventions struct {
	Languages []*Language

	VendorFolders  string // hold other people's code
	FixtureFolders string // hold fixtures, whatever those are named
	TestFolders    []TestFolder
	ProductPaths   string // pairs of folders below which nothing is a test folder

	// LockFiles are written by a package manager to pin versions. They count as Dependencies too.
	LockFiles string
	// ToolEdited are the manifests that people write, and that the package manager also edits as it works.
	ToolEdited string

	Manifests                     []Manifest
	Dependencies, DependencyPaths string
	Harness, HarnessPaths         string
	IsHarness                     func(file string) bool // claims the harness files that no pattern can
	Setup                         string                 // harness, if inside a test folder
	Helpers                       string                 // files and folders that define no tests, though inside a test folder
	Fixtures                      string
	DocsSettings                  string // source files that only set up a folder of documentation
	HashCommented                 string // harness files in which a line that starts with # is a comment

	// IndexNames are the files, without their endings, that are imported by the name of their folder.
	IndexNames string
	// BenchmarkPrefixes begin the names of the definitions that a run of the tests leaves out.
	BenchmarkPrefixes []string
	// ProgramMarks are texts that show a test file to be a program of its own.
	ProgramMarks []string
	// BuildConditions begin the lines that say on which platforms a file is built.
	BuildConditions []string

	Runners         []string // commands whose failure a script must not discard
	FailureWaivers  []string // settings that make a runner succeed regardless
	RunnerVariables string   // variables by which code can tell that it is under test
}

// TestFolder describes folders that hold tests.
type TestFolder struct {
	Named    string
	Under    string // the folder above, if that matters; a dot for the top of the tree
	ForFiles string // the files for which it counts, if not all
}

// Manifest describes files that mix dependencies with tests or harness.
type Manifest struct {
	Names    string
	Splitter Splitter
	// BuildsTests says that such a file in a test folder is a fixture, and travels whole with the tests.
	BuildsTests bool
	// TestScript, if set, returns the command that the manifest names for its tests. A placeholder runs none.
	TestScript func(content []byte) (script string, isPlaceholder bool)
}

// TestClassNames are the files of test classes.
const TestClassNames = "*Test.* *Tests.* Test[A-Z]* *IT.* *Spec.* *TestCase.* *Suite.*"

// commonConventions belong to no ecosystem, or to one of which only the file names are known.
func commonConventions() Conventions {
	return Conventions{
		Languages: []*Language{
			{Extensions: ".cs .swift", TestsInFolders: TestClassNames, TestsAreClasses: true},
			{Extensions: ".exs .dart .clj .lua", TestNames: "*_test.* *_spec.lua"},
		},
		VendorFolders:  "vendor third_party",
		FixtureFolders: "testdata test-data test_data test-fixtures test_fixtures",
		TestFolders: []TestFolder{
			{Named: "test tests Tests e2e *.Tests *.Test integration-tests integration_tests unit-tests unit_tests"},
			{Named: "spec specs", ForFiles: "*[sS]pec.* *[hH]elper*"},
		},
		Dependencies:  "mix.exs .tool-versions .gitmodules",
		Harness:       "tenon.toml run[\\-_]tests.* runtests.* test_helper.exs *.runsettings",
		HarnessPaths:  ".ci/*",
		Helpers:       "helper* util* common support mock* stub* fake* factor* fixture*",
		Fixtures:      "*.snap *.snap.new *.snapshot *.golden *.approved.* *.verified.*",
		HashCommented: "*.toml *.ini *.properties",
	}
}
