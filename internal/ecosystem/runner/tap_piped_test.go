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
