package cmake_test

import (
	"maps"
	"testing"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/testkit/runnertest"
)

var mesonProject = runnertest.Files{
	"meson.build":       "project('cart', 'c')\nif get_option('unit-tests')\n  subdir('tests')\nendif\n",
	"meson_options.txt": "option('unit-tests', type: 'boolean', value: false)\noption('fuzz_tests', type: 'feature')\n",
	"tests/meson.build": "program = executable('cart_test', 'cart_test.c')\ntest('adds', program)\n" +
		"test('rounds', program, args: ['1'])\ntest('later', program, args: ['77'])\n",
	"tests/cart_test.c": "#include <stdio.h>\n#include <stdlib.h>\nint main(int n, char **v) { puts(\"want 42\"); return n > 1 ? atoi(v[1]) : 0; }\n",
}

func TestMesonIsTheLastChoice(t *testing.T) {
	runnertest.Same(t, runnertest.Summary(ecosystem.Detect(mesonProject.Tree())), []string{
		"test/meson in .: meson setup meson-build-tenon -Dunit-tests=true && meson test -C meson-build-tenon through meson.build,tests/meson.build",
	})
	withMakefile := maps.Clone(mesonProject)
	withMakefile["Makefile"] = "test:\n\t./cart_test\n"
	runnertest.Same(t, runnertest.Summary(ecosystem.Detect(withMakefile.Tree())), []string{"test/ in .: make test through Makefile"})
}

func TestMeson(t *testing.T) {
	p := runnertest.NewProject(t, mesonProject, "meson", "ninja", "cc")
	r := p.Test("")
	runnertest.Expect(t, r, "passed tests/cart_test.c adds", "failed tests/cart_test.c rounds", "skipped tests/cart_test.c later")
	runnertest.ExpectFailure(t, r, "rounds", "tests/cart_test.c", 0, "want 42")
	p.Write("tests/cart_test.c", "no C\n")
	runnertest.Expect(t, p.Test("meson test -C meson-build-tenon"), "broken")
}

func FuzzMesonLog(f *testing.F) {
	runnertest.FuzzLog(f, mesonProject, "1.meson",
		`[{"type": "executable", "filename": ["/tree/b/cart_test"], "target_sources": [{"sources": ["/tree/tests/cart_test.c"]}]}]`+
			`{"name": "cart:adds", "result": "FAIL", "stdout": "want 42", "command": ["/tree/b/cart_test"]}`)
}
