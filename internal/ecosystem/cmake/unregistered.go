package cmake

import (
	"path"
	"slices"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

var (
	testProgram  = runner.Pattern(`(?im)^\s*add_executable\s*\(\s*((?:[\w-]+[_-])?(?:unit)?tests?)\s`)
	movesOutputs = runner.Pattern(`RUNTIME_OUTPUT_DIRECTORY|EXECUTABLE_OUTPUT_PATH|RUNTIME_OUTPUT_NAME`)
)

// programsCommand builds and runs the test programs of a project that tells CTest of none. It is "" if there is no such
// program, or if the project chooses where programs go.
func programsCommand(s runner.Survey, dir string, scripts []string) string {
	build := []string{"cmake", "--build", buildFolder, "--target"}
	var runs []string
	for _, file := range scripts {
		text := runner.ReadText(s.Tree, file)
		folder := runner.Relative(dir, path.Dir(file))
		if movesOutputs().MatchString(text) {
			return ""
		}
		isOwn := path.Base(file) == "CMakeLists.txt" && runner.OneOf(folder, ".", "test", "tests")
		// A folder with a project of its own may be no part of this build.
		if !isOwn || folder != "." && startsProject().MatchString(text) {
			continue
		}
		for _, m := range testProgram().FindAllStringSubmatch(text, -1) {
			if !slices.Contains(build, m[1]) {
				build = append(build, m[1])
				runs = append(runs, path.Join(buildFolder, folder, m[1]))
			}
		}
	}
	if len(runs) == 0 {
		return ""
	}
	return runner.JoinSteps(append([]string{configureCommand(s, dir, scripts), runner.QuoteAll(build)}, runs...))
}
