package e2e

import (
	"regexp"
	"strconv"
	"testing"
)

func TestTenonsOwnPackagesDoLittleBeforeMain(t *testing.T) {
	t.Parallel()
	const mostBytes = 200_000
	r := newRig(t, nil)
	r.env = append(r.env, "GODEBUG=inittrace=1")

	trace := r.tenon(0, "version").stderr.String()

	total := 0
	own := regexp.MustCompile(`(?m)^init \S+/tenon/\S+ .* (\d+) bytes.*$`).FindAllStringSubmatch(trace, -1)
	for _, line := range own {
		bytes, _ := strconv.Atoi(line[1])
		total += bytes
	}
	if total == 0 || total > mostBytes {
		t.Errorf("they allocate %d bytes, and may %d; compile patterns with lazy.Regexp:\n%q", total, mostBytes, own)
	}
}
