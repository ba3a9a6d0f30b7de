package wire

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// ModelID returns the part of "provider/model" that the server knows.
func ModelID(name string) string {
	_, id, _ := strings.Cut(name, "/")
	return id
}

var versionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:-[a-z]+)?-(\d)(?:[.-](\d{1,2}))?(?:[^\d]|$)`)
})

// Version returns the generation of a model of that family as 100*major + minor:
// 406 for "claude-opus-4-6" and 602 for "gpt-6.2-sol". It is 0 for any other model.
func Version(id, family string) int {
	_, rest, _ := strings.Cut(id, family)
	m := versionPattern().FindStringSubmatch(rest)
	if m == nil || strings.HasPrefix(rest, "-oss") {
		return 0
	}
	major, _ := strconv.Atoi(m[1])
	minor, _ := strconv.Atoi(m[2])
	return 100*major + minor
}

// Effort returns the level among those offered that is nearest to the one
// wanted, the lower of two equally near. It is empty if none is wanted or offered.
func Effort(wanted string, offered ...string) string {
	scale := []string{"low", "medium", "high", "xhigh", "max"}
	at := slices.Index(scale, wanted)
	if at < 0 {
		return ""
	}
	for distance := range len(scale) {
		for _, i := range []int{at - distance, at + distance} {
			onScale := i >= 0 && i < len(scale)
			if onScale && slices.Contains(offered, scale[i]) {
				return scale[i]
			}
		}
	}
	return ""
}
