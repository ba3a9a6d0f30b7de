package runner

import (
	"bytes"
	"strings"
)

// maxPrintedReport bounds a JUnit report that is printed rather than written to a file.
const maxPrintedReport = 32 << 20

// console reads what a command prints, as it is printed.
type console struct {
	output tail
	// obstacle is the first line that says that something outside the tree is missing.
	obstacle string
	// crash is a line that says that a JVM died during the tests.
	crash string
	// tap is nil unless the command's runner is unknown, and complaints unless they can matter.
	tap        *tapReader
	complaints *complaintReader
	junit      bytes.Buffer
	inJUnit    bool
}

func (c *console) read(line string) {
	if hasAnyPrefix(line, `{"Time":`, `{"ImportPath":`, `{"reason":`) {
		return
	}
	c.output.addLine(line)
	if c.obstacle == "" && isObstacle(line) {
		c.obstacle = line
	}
	if c.complaints != nil {
		c.complaints.read(line)
		if isJVMCrash(line) {
			c.crash = line
		}
	}
	if c.tap != nil && !c.readJUnit(line) {
		c.tap.read(line)
	}
}

// readJUnit keeps the line if it is part of a report.
func (c *console) readJUnit(line string) bool {
	text := strings.TrimSpace(line)
	starts := strings.HasPrefix(text, "<testsuite") || strings.HasPrefix(text, "<?xml") && strings.Contains(text, "<testsuite")
	if !c.inJUnit && !starts && !strings.HasPrefix(text, "</testsuite") {
		return false
	}
	if c.junit.Len() < maxPrintedReport {
		c.junit.WriteString(line + "\n")
	}
	c.inJUnit = !strings.HasSuffix(text, "</testsuites>") && !strings.HasSuffix(text, "</testsuite>")
	return true
}
