package forge

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	maxLogLine = 500
	errorTag   = "##[error]"
	stepTag    = "##[group]Run "
	endTag     = "##[endgroup]"
)

var (
	timestamp = regexp.MustCompile(`^\x{feff}?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z ?`)
	escape    = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\)|[()][A-Z0-9])`)
	// failureLine matches the lines with which runners, compilers and linters report a failure.
	failureLine = regexp.MustCompile(`\b(FAIL(ED|URES?)?|ERROR|FATAL)\b|(?i:\b(error|fatal|panic|failure)(\[\w+\]| \w+\d)?:)|##\[error\]|\w(Error|Exception)\b|` +
		`^Traceback|panicked at|^E {2,}|^\s*(not ok |[●✕✗✖×] |\d+\) )|\bERR!|^\s*[\w./\\-]+\.\w+:\d+(:\d+)?: |\d+:\d+\s+error\b|DATA RACE`)
	// passingLine matches the lines of tests that pass, whose names may have such words too.
	passingLine = regexp.MustCompile(`^\s*(=== (RUN|PAUSE|CONT|NAME) |--- (PASS|SKIP)|ok\s|PASS\b|[✓✔√] )|\b(PASSED|SKIPPED|XFAIL)\b|\.\.\. (ok|ignored)$`)
)

// cutLog keeps what explains a failure, in at most limit bytes.
func cutLog(log string, limit int) string {
	lines := failingStep(cleanLines(log))
	if whole := strings.Join(lines, "\n"); len(whole) <= limit {
		return whole
	}
	cut := excerpt(lines, limit)
	return strings.ToValidUTF8(cut[max(len(cut)-max(limit, 0), 0):], "")
}

// cleanLines removes timestamps, terminal escapes and the states that a progress bar has overwritten.
func cleanLines(log string) []string {
	var lines []string
	for line := range strings.Lines(log) {
		line = strings.TrimRight(timestamp.ReplaceAllString(line, ""), "\r\n")
		line = line[strings.LastIndexByte(line, '\r')+1:]
		if strings.Contains(line, "\x1b") {
			line = escape.ReplaceAllString(line, "")
		}
		line = strings.Map(func(r rune) rune {
			if unicode.IsControl(r) && r != '\t' {
				return -1
			}
			return r
		}, line)
		if len(line) > maxLogLine {
			line = strings.ToValidUTF8(line[:maxLogLine], "") + "…"
		}
		lines = append(lines, strings.TrimRight(line, " \t"))
	}
	return lines
}

// failingStep keeps the steps that ended in an error. A log with no error is kept whole.
func failingStep(lines []string) []string {
	var kept []string
	for rest := lines; len(rest) > 0; {
		end := 1 + slices.IndexFunc(rest[1:], startsStep)
		if end == 0 {
			end = len(rest)
		}
		if step := rest[:end]; slices.ContainsFunc(step, isError) {
			kept = append(kept, withoutSettings(step)...)
		}
		rest = rest[end:]
	}
	if kept == nil {
		kept = lines
	}
	var plain []string
	for _, line := range kept {
		line = strings.TrimPrefix(line, "##[group]")
		isRepeat := len(plain) > 0 && line == "" && plain[len(plain)-1] == ""
		if line != endTag && !isRepeat && !strings.HasPrefix(line, "##[debug]") {
			plain = append(plain, line)
		}
	}
	return plain
}

func startsStep(line string) bool {
	return strings.HasPrefix(line, stepTag) || line == "Post job cleanup." || line == "Cleaning up orphan processes"
}

func isError(line string) bool { return strings.HasPrefix(line, errorTag) }

// withoutSettings drops the shell and the environment, which the runner lists after a step's script.
func withoutSettings(step []string) []string {
	end := slices.Index(step, endTag)
	if end < 0 || !strings.HasPrefix(step[0], stepTag) {
		return step
	}
	start := slices.IndexFunc(step[:end], func(line string) bool { return strings.HasPrefix(line, "shell: ") || line == "env:" })
	if start < 0 {
		return step
	}
	return slices.Concat(step[:start], step[end:])
}

// selection is the lines chosen so far, and the bytes that are left.
type selection struct {
	lines  []string
	chosen []bool
	room   int
}

// gapBytes is enough for the note that stands for lines left out.
const gapBytes = len("[9999999 lines left out]\n")

// take chooses lines from one index towards another, both included, while they fit in the room and in share bytes.
func (s *selection) take(from, to, share int) {
	step := 1
	if to < from {
		step = -1
	}
	for i := from; i != to+step && i >= 0 && i < len(s.lines); i += step {
		if s.chosen[i] {
			continue
		}
		cost := len(s.lines[i]) + 1
		if !(i > 0 && s.chosen[i-1]) && !(i+1 < len(s.lines) && s.chosen[i+1]) {
			cost += gapBytes
		}
		if cost > min(s.room, share) {
			return
		}
		s.chosen[i] = true
		s.room -= cost
		share -= cost
	}
}

// excerpt chooses the command, the end, where runners sum up, and the failures from the first on with the lines
// around them. What room is left goes to more of the end.
func excerpt(lines []string, limit int) string {
	const linesBefore, linesAfter = 3, 15
	s := selection{lines: lines, chosen: make([]bool, len(lines)), room: limit - gapBytes}
	last := len(lines) - 1
	s.take(last, 0, limit/4)
	s.take(0, 0, limit/4)
	for i, line := range lines {
		if s.room < gapBytes {
			break
		}
		if failureLine.MatchString(line) && !passingLine.MatchString(line) {
			s.take(i, i+linesAfter, limit)
			s.take(i, i-linesBefore, limit)
		}
	}
	s.take(last, 0, limit)
	var kept []string
	gap := 0
	for i, line := range lines {
		if !s.chosen[i] {
			gap++
			continue
		}
		if gap > 0 {
			kept = append(kept, fmt.Sprintf("[%d lines left out]", gap))
		}
		gap = 0
		kept = append(kept, line)
	}
	if gap > 0 {
		kept = append(kept, lines[last])
	}
	return strings.Join(kept, "\n")
}
