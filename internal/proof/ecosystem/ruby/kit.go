package ruby

import (
	"github.com/tenon/tenon/internal/proof/runner"
)

// Detect finds no checks: tenon runs Ruby projects only by a command that it is given or finds in a task file.
func (Ecosystem) Detect(runner.Survey) []runner.Check { return nil }

// Kit names the tools that may be missing.
func (Ecosystem) Kit() runner.Kit { return runner.Kit{Name: "ruby", Programs: []string{"ruby"}} }
