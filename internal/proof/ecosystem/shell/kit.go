package shell

import (
	"github.com/tenon/tenon/internal/proof/runner"
)

// Detect finds the checks of the folders that no other ecosystem covers.
func (Ecosystem) Detect(s runner.Survey) []runner.Check { return scriptChecks(s, s.Found) }

// Kit describes make and the shells.
func (Ecosystem) Kit() runner.Kit {
	return runner.Kit{
		Name:     "shell",
		Programs: []string{"make", "bats", "prove", "perl", "docker", "shellcheck"},
		Wrappers: []string{"make", "just", "task", "sh", "bash"},
		Classify: func(c runner.Call) (runner.Kind, bool) { return runner.KindLint, c.Name() == "shellcheck" },
		Follow: func(t *runner.Tracer, dir string, c runner.Call) {
			if runner.OneOf(c.Name(), "make", "gmake") {
				followMake(t, dir, c.Arguments())
			}
		},
	}
}
