package jvm_test

import (
	"testing"

	"github.com/tenon/tenon/internal/testkit/runnertest"
)

func TestAJDKOfAnotherAgeIsAnObstacle(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{"pom.xml": "<project/>", "tools/mvn": "#!/bin/sh\ncat printed\nexit 1\n"})
	for _, complaint := range []string{"Source option 5 is no longer supported. Use 7 or later.", "Fatal error compiling: invalid target release: 99"} {
		p.Write("printed", "[ERROR] "+complaint+"\n")
		runnertest.ExpectNotSetUp(t, p.Test("tools/mvn test"), complaint)
	}
}
