package runner_test

import (
	"testing"

	"github.com/tenon/tenon/internal/testkit/runnertest"
)

func TestTAPIsReadBeforeAFormatter(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"results.txt":  "ok 1 adds\nnot ok 2 rounds\n1..2\n",
		"bin/tap-tidy": "#!/bin/sh\n! grep '^not ok'\n",
		"bin/count":    "#!/bin/sh\nwc -l\n",
	}, "tee")
	for _, command := range []string{"cat results.txt | bin/tap-tidy", "cat results.txt 2>&1 |bin/tap-tidy | cat"} {
		runnertest.Expect(t, p.Test(command), "passed bin/tap-tidy adds", "failed bin/tap-tidy rounds")
	}
	runnertest.Same(t, p.Test("cat results.txt | bin/tap-tidy").ExitCode, 1)
	runnertest.Same(t, p.Test("cat results.txt | bin/count").ByTest, false)
}

func TestAssertionsInTAPCountAsPartOfTheirTest(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{"test/cart.js": "", "printed": `# Subtest: test/cart.js
    # Subtest: adds
        ok 1 - should be equal
        not ok 2 - should be equal
        # wanted 42
        1..2
    not ok 1 - adds
    # Subtest: empty
        1..0
    ok 2 - empty
    ok 3 - should be equal
    not ok 4 - overlooked
    1..4
ok 1 - test/cart.js # time=3ms
1..1
`})
	r := p.Test("cat printed")
	const inFile = " test/cart.js test/cart.js"
	runnertest.Expect(t, r, "passed"+inFile, "failed"+inFile+" > adds", "passed"+inFile+" > empty", "failed"+inFile+" > overlooked")
	runnertest.ExpectFailure(t, r, "test/cart.js > adds", "test/cart.js", 0, "should be equal\nwanted 42")
}
