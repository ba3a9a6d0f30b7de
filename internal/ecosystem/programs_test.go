package ecosystem_test

import (
	"testing"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/testkit/runnertest"
)

func TestDetectedCommandsRunTheTests(t *testing.T) {
	const links = "test: test.c\n\t$(CC) $(CFLAGS) -o $@ test.c\n"
	const project = "project(cart)\nadd_executable(latest main.c)\nadd_subdirectory(tests)\n"
	scripts := func(unit string) runnertest.Files {
		return runnertest.Files{"package.json": `{"name": "cart", "scripts": {"test": "nyc --all npm run unit", "unit": "` + unit + `"}}`}
	}
	for name, c := range map[string]struct {
		files runnertest.Files
		want  []string
	}{
		"a target that only links":    {runnertest.Files{"Makefile": links}, []string{"test/ in .: make test && ./test through Makefile"}},
		"one that runs what it links": {runnertest.Files{"Makefile": links + "\t./$@\n"}, []string{"test/ in .: make test through Makefile"}},
		"another target that runs it": {runnertest.Files{"Makefile": links + "check: test\n\t./test -v\n"}, []string{"test/ in .: make check through Makefile"}},
		"make's own rule":             {runnertest.Files{"Makefile": "test: test.o cart.o\n", "test.c": ""}, []string{"test/ in .: make test && ./test through Makefile"}},
		"a program that CTest is not told of": {
			runnertest.Files{"CMakeLists.txt": project, "tests/CMakeLists.txt": "add_executable(cart_tests a.c)\n"},
			[]string{"test/ in .: cmake -S . -B cmake-build-tenon && cmake --build cmake-build-tenon --target cart_tests && cmake-build-tenon/tests/cart_tests"},
		},
		"one that is put elsewhere": {
			runnertest.Files{"CMakeLists.txt": project, "tests/CMakeLists.txt": "set(EXECUTABLE_OUTPUT_PATH bin)\nadd_executable(cart_tests a.c)\n"}, nil,
		},
		"a script behind a coverage tool": {scripts("mocha test"), []string{"test/mocha in .: nyc --all mocha test"}},
		"one that needs its own shell":    {scripts("TZ=UTC mocha"), []string{"test/ in .: nyc --all npm run unit"}},
		"a title that is the package's name": {
			runnertest.Files{
				"package.json": `{"name": "cart", "main": "dist/a.js", "scripts": {"test": "jest", "build": "tsup"}}`,
				"a.test.js":    "import a from './a'; describe('cart', () => {})",
			}, []string{"test/jest in .: jest"},
		},
	} {
		t.Run(name, func(t *testing.T) { runnertest.Same(t, runnertest.Summary(ecosystem.Detect(c.files.Tree())), c.want) })
	}
}
