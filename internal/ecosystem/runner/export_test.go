package runner

// JUnitReport is a report with a test of each status.
const JUnitReport = junitReport

// ParseShell fails for a command that a shell would refuse.
var ParseShell = parseShell

// Instrumented returns a command as it would be run.
func (t Table) Instrumented(command string) string {
	x := t.newExecution(Job{Root: "/tree", Check: Check{Command: command}})
	return ApplyEdits(command, x.instrument())
}
