package e2e

import (
	"fmt"
	"testing"
)

const (
	loudBytes = 600_000_000
	loudLine  = "2026-01-02 13:00:00 INFO request served path=/api/items status=200 took=3ms"
)

// BenchmarkLoudCheck verifies a change whose check prints 600 MB each time that it runs. It gives the processor time and
// the peak memory of tenon's own process, and the processor time with that of the checks.
func BenchmarkLoudCheck(b *testing.B) {
	printing := func(line string) string { return fmt.Sprintf("yes '%s' | head -c %d\necho\n", line, loudBytes) }
	const report = "echo 'ok 1 - works'\necho 1..1\n"
	for _, kind := range []struct {
		name  string
		files map[string]string
		flags []string
	}{
		{"lines", map[string]string{"loud.sh": printing(loudLine) + report}, []string{"--check", "sh loud.sh"}},
		{"colours", map[string]string{"loud.sh": printing("\x1b[32m"+loudLine+"\x1b[0m") + report}, []string{"--check", "sh loud.sh"}},
		{"one-line", map[string]string{"loud.sh": fmt.Sprintf("head -c %d /dev/zero\necho\n%s", loudBytes, report)}, []string{"--check", "sh loud.sh"}},
		{"lint", map[string]string{"loud.sh": printing(loudLine), "quiet.sh": report, "tenon.toml": "lint = 'sh loud.sh'\n"}, []string{"--check", "sh quiet.sh"}},
		{"go", map[string]string{"go.mod": "module loud\n\ngo 1.22\n", "loud_test.go": loudGoTest()}, nil},
	} {
		b.Run(kind.name, func(b *testing.B) {
			for b.Loop() {
				r := newRepo(b, kind.files)
				r.write("data.txt", "changed\n")
				p := r.command(append([]string{"verify"}, kind.flags...)...)
				watchToItsEnd(b, p)
				p.says("1 passed")
				b.ReportMetric((p.ProcessState.UserTime() + p.ProcessState.SystemTime()).Seconds(), "all-cpu-s")
			}
		})
	}
}

func loudGoTest() string {
	const linesAtOnce = 1000
	return fmt.Sprintf(`package loud

import ("os"; "strings"; "testing")

func TestLoud(t *testing.T) {
	lines := strings.Repeat(%q, %d)
	for printed := 0; printed < %d; printed += len(lines) {
		os.Stdout.WriteString(lines)
	}
}
`, loudLine+"\n", linesAtOnce, loudBytes)
}
