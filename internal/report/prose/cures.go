package prose

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem/install"
)

// Cure is a setting that would lift an obstacle.
type Cure struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// namedFlag matches the end of an obstacle's sentence, which names a flag and its value, and perhaps a second choice.
var namedFlag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(` with --(allow-(?:port|socket|host|write|read|env)|keep-ignored|env-file|network) (.+?)(?:\.$| \(its variables\)| or --)`)
})

// CuresOf returns, once each, the settings that the sentences name.
func CuresOf(obstacles ...string) (cures []Cure) {
	for _, obstacle := range obstacles {
		if found := namedFlag().FindStringSubmatch(obstacle); found != nil {
			if cure := (Cure{strings.ReplaceAll(found[1], "-", "_"), found[2]}); !slices.Contains(cures, cure) {
				cures = append(cures, cure)
			}
		}
	}
	return cures
}

// CureFlags returns the first few flags that would let a proof run the tests it lacks, or "".
func CureFlags(p *event.Proof) string {
	const most = 5
	var obstacles, flags []string
	for _, f := range p.Findings {
		if f.LeavesUnchecked() {
			obstacles = append(obstacles, f.Obstacle)
		}
	}
	for _, cure := range CuresOf(obstacles...) {
		flags = append(flags, Line(cure.flag(), 200))
	}
	return strings.Join(flags[:min(len(flags), most)], " ")
}

// flag returns the cure as it is typed on a command line.
func (c Cure) flag() string {
	value := c.Value
	needsQuotes := func(r rune) bool {
		return !strings.ContainsRune("/._-:", r) && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	if strings.ContainsFunc(value, needsQuotes) {
		value = install.Quote(value)
	}
	return "--" + strings.ReplaceAll(c.Key, "_", "-") + " " + value
}
