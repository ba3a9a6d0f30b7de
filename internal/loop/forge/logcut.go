package forge

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/internal/files/lazy"
)

const (
	maxLogLine = 500
	errorTag   = "##[error]"
	stepTag    = "##[group]Run "
	endTag     = "##[endgroup]"
)

var (
	timestamp = lazy.Regexp(`^\x{feff}?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z ?`)
	escape    = lazy.Regexp(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\)|[()][A-Z0-9])`)
	// failureLines match, surest first, what a runner or a compiler says has failed, and what may be only a
	// passing test's logging.
	failureLines = []func() *regexp.Regexp{
		lazy.Regexp(`##\[error\]|\bFAIL(ED|URES?)?\b|panicked at|^panic: |^E {2,}|^\s*(not ok |[●✕✗✖×] )|^error(\[\w+\])?: |` +
			`:\d+:\d+: (?i:error)|\d+:\d+\s+error\b|\berror (TS|CS)\d+|DATA RACE|AssertionError`),
		lazy.Regexp(`\b(ERROR|FATAL|ERR!)|(?i:\b(error|fatal|failure):)|\w(Error|Exception)\b|^Traceback|^\s*\d+\) |^\s*[\w./\\-]+\.\w+:\d+(:\d+)?: `),
	}
	// passingLine matches the lines of tests that pass, whose names may have such words too.
	passingLine = lazy.Regexp(`^\s*(=== (RUN|PAUSE|CONT|NAME) |--- (PASS|SKIP)|ok\s|PASS\b|[✓✔√] )|\b(PASSED|SKIPPED|XFAIL)\b|\.\.\. (ok|ignored)$`)
)

// cutLog keeps what explains a failure, in at most limit bytes.
func cutLog(log string, limit int) string {
	lines := failingStep(cleanLines(log))
	if whole := strings.Join(lines, "\n"); len(whole) <= limit {
		return whole
	}
	cut := excerpt(withShortStacks(lines), limit)
	return strings.ToValidUTF8(cut[max(len(cut)-max(limit, 0), 0):], "")
}

// cleanLines removes timestamps, terminal escapes and the states that a progress bar has overwritten.
func cleanLines(log string) []string {
	var lines []string
	for line := range strings.Lines(log) {
		line = strings.TrimRight(timestamp().ReplaceAllString(line, ""), "\r\n")
		line = line[strings.LastIndexByte(line, '\r')+1:]
		if strings.Contains(line, "\x1b") {
			line = escape().ReplaceAllString(line, "")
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

// failingStep keeps the steps whose command failed. Without one, it keeps those that reported an error, as an action
// does when it fails, and a step that passes may. A log with neither is kept whole.
func failingStep(lines []string) []string {
	kept := stepsWith(lines, errorTag+"Process completed with exit code")
	if kept == nil {
		kept = stepsWith(lines, errorTag)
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

// stepsWith joins the steps in which a line starts with the prefix.
func stepsWith(lines []string, prefix string) (kept []string) {
	for len(lines) > 0 {
		end := 1 + slices.IndexFunc(lines[1:], startsStep)
		if end == 0 {
			end = len(lines)
		}
		if step := lines[:end]; slices.ContainsFunc(step, func(line string) bool { return strings.HasPrefix(line, prefix) }) {
			kept = append(kept, withoutSettings(step)...)
		}
		lines = lines[end:]
	}
	return kept
}

// withShortStacks keeps the innermost frames of each Java or JavaScript stack trace. The rest are the test runner's.
func withShortStacks(lines []string) (kept []string) {
	const maxFrames = 8
	frames := 0
	for _, line := range lines {
		frames++
		if text := strings.TrimLeft(line, " \t"); text == line || !strings.HasPrefix(text, "at ") {
			frames = 0
		}
		if frames <= maxFrames {
			kept = append(kept, line)
		} else if frames == maxFrames+1 {
			kept = append(kept, "[outer frames left out]")
		}
	}
	return kept
}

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
		if hasNeighbour := slices.Contains(s.chosen[max(i-1, 0):min(i+2, len(s.lines))], true); !hasNeighbour {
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

// takeMatches chooses the matching lines from the first on, each with the lines around it. One takes at most half of
// the room that is left, so that later ones show too.
func (s *selection) takeMatches(failure *regexp.Regexp) {
	const linesBefore, linesAfter = 3, 15
	for i, line := range s.lines {
		if len(line)+gapBytes >= s.room || !failure.MatchString(line) || passingLine().MatchString(line) {
			continue
		}
		s.take(i, i, s.room)
		s.take(i, i-linesBefore, s.room/4)
		s.take(i, i+linesAfter, s.room/3)
	}
}

// excerpt chooses the command, the end, where runners sum up, and the failures. What room is left goes to more of the end.
func excerpt(lines []string, limit int) string {
	s := selection{lines: lines, chosen: make([]bool, len(lines)), room: limit - gapBytes}
	last := len(lines) - 1
	s.take(last, 0, limit/4)
	s.take(0, 0, limit/4)
	for _, failure := range failureLines {
		s.takeMatches(failure())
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
