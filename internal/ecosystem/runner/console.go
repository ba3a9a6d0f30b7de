package runner

import (
	"bytes"
	"slices"
	"strings"
)

// maxPrintedReport bounds a JUnit report that is printed rather than written to a file.
const maxPrintedReport = 32 << 20

// console reads what a command prints, as it is printed.
type console struct {
	// noise, obstacles and fetchFailures gather those of all kits, as each line is held against them.
	noise         []string
	obstacles     *phrases
	fetchFailures []func(line string) bool

	output Tail
	// obstacle is the first line that says that something outside the tree is missing.
	obstacle string
	// tap is nil unless the command's runner is unknown, and complaints unless the check is a build or a lint.
	tap        *tapReader
	complaints *ComplaintReader
	listeners  []Listener
	junit      bytes.Buffer
	inJUnit    bool
}

func (t Table) newConsole() *console {
	c := &console{output: Tail{limit: MaxOutput}}
	var obstacles []string
	for _, kit := range t {
		c.noise = append(c.noise, kit.Noise...)
		obstacles = append(obstacles, kit.Obstacles...)
		if kit.IsFetchFailure != nil {
			c.fetchFailures = append(c.fetchFailures, kit.IsFetchFailure)
		}
	}
	c.obstacles = newPhrases(obstacles)
	return c
}

// isObstacle recognises a toolchain's report that it cannot fetch or find something.
func (c *console) isObstacle(line string) bool { return c.obstacles.in(line) || c.isFetchFailure(line) }

func (c *console) isFetchFailure(line string) bool {
	return slices.ContainsFunc(c.fetchFailures, func(matches func(string) bool) bool { return matches(line) })
}

func (c *console) read(line string) {
	if HasAnyPrefix(line, c.noise...) {
		return
	}
	c.output.AddLine(line)
	if c.obstacle == "" && c.isObstacle(line) {
		c.obstacle = line
	}
	if c.complaints != nil {
		c.complaints.Read(line)
	}
	for _, listener := range c.listeners {
		listener.Read(line)
	}
	if c.tap != nil && !c.readJUnit(line) {
		c.tap.read(line)
	}
}

// readJUnit reports whether the line is part of a printed JUnit report, and keeps it if so.
func (c *console) readJUnit(line string) bool {
	text := strings.TrimSpace(line)
	startsWithProlog := strings.HasPrefix(text, "<?xml") && strings.Contains(text, "<testsuite")
	starts := startsWithProlog || strings.HasPrefix(text, "<testsuite")
	if !c.inJUnit && !starts && !strings.HasPrefix(text, "</testsuite") {
		return false
	}
	if c.junit.Len() < maxPrintedReport {
		c.junit.WriteString(line + "\n")
	}
	c.inJUnit = !strings.HasSuffix(text, "</testsuites>") && !strings.HasSuffix(text, "</testsuite>")
	return true
}
