package worktree

import (
	"strconv"
	"strings"
)

// tailWriter keeps the end of what is written to it.
type tailWriter struct {
	kept    []byte
	dropped int
}

func (t *tailWriter) Write(data []byte) (int, error) {
	t.kept = append(t.kept, data...)
	if extra := len(t.kept) - maxHookOutput; extra > 0 {
		t.kept = t.kept[extra:]
		t.dropped += extra
	}
	return len(data), nil
}

func (t *tailWriter) String() string {
	text := strings.TrimSpace(strings.ToValidUTF8(string(t.kept), ""))
	if t.dropped > 0 {
		return "[" + strconv.Itoa(t.dropped) + " earlier bytes left out]\n" + text
	}
	return text
}
