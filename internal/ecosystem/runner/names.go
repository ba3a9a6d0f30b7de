package runner

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Namer gives the tests of one report names that are unique, and the same in every run and folder.
type Namer struct {
	Place
	uses map[testKey]int
	now  time.Time
	// sources holds the text of each unit that has been looked at.
	sources map[string]string
}

// Namer returns a namer for one report.
func (p Place) Namer() *Namer {
	return &Namer{Place: p, uses: map[testKey]int{}, now: time.Now(), sources: map[string]string{}}
}

const (
	addressMark = "0x…"
	// volatileMark begins what stands in a name for a value that differs in each run.
	volatileMark = "‹"
	// aboutNow allows for time zones, and for a test that is named after tomorrow.
	aboutNow = 50 * time.Hour
)

// address matches heap addresses as runtimes print them, but few of the constants that tests are named after.
var address = Pattern(`0x[0-9a-f]{10,12}\b`)

// volatileValue is a kind of value that may differ from run to run.
type volatileValue struct {
	label string
	// pattern's first group is the value.
	pattern func() *regexp.Regexp
	// varies, if set, tells such a value from a fixed one.
	varies func(value string, now time.Time) bool
}

const clockPattern = `\d\d:\d\d:\d\d(?:[.,]\d+)?`

// volatileValues are tried in order. Where a pattern has an underscore, that is a space which a runner replaced.
var volatileValues = []volatileValue{
	{"temp", Pattern(`(?:^|[^\w./-]|_)((?:(?:/private)?(?:/var)?/tmp|(?:/private)?/var/folders|/[\w./-]+/te?mp|[A-Za-z]:\\\S*\\Temp)[/\\][^\s'"\])]+)`), nil},
	{"uuid", Pattern(`(?i)([0-9a-f]{8}-[0-9a-f]{4}-[147][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12})`), nil},
	{"uuid", Pattern(`(?:^|[^0-9a-f])([0-9a-f]{12}4[0-9a-f]{3}[89ab][0-9a-f]{15})(?:$|[^0-9a-f])`), nil},
	{"now", Pattern(`((?:\d{4}[-/]\d\d[-/]\d\d|\d\d?/\d\d?/\d{4}|(?:[A-Z][a-z]{2},?[ _])?(?:[A-Z][a-z]{2}[ _]\d\d|\d\d[ _][A-Z][a-z]{2})[ _]\d{4})` +
		`(?:,?[T _](?:\d?\d:\d\d(?::\d\d(?:[.,]\d+)?)?))?)`), isDateOfNow},
	{"now", Pattern(`(?:^|[^\d.])(\d{10}(?:\d{3}){0,3}(?:\.\d+)?)(?:$|\D)`), isEpochOfNow},
	// A date that was not today's is fixed, unless it was worked out from now and so has today's microseconds.
	{"time", Pattern(`(\d\d:\d\d:\d\d\.\d{6,})`), nil},
	{"time", Pattern(`(?:^|[^\d:][ _]|[\[(=])(` + clockPattern + `)(?:$|[^\d:])`), isClockOfNow},
	{"port", Pattern(`(?i)(?:localhost:|127\.0\.0\.1:|0\.0\.0\.0:|\[::1?\]:|port[ _=:]+)([3-6]\d{4})(?:$|\D)`), nil},
	{"duration", Pattern(`(?:(?:took|elapsed|in|after)[ _:=]+|\()(\d+(?:\.\d+)?[ _]?(?:ms|µs|us|ns|s))(?:$|[^A-Za-z])`), nil},
	{"duration", Pattern(`(?:m=\+|^|[^\d.])(\d+\.\d{3,}(?:ms|µs|s)|\d+\.\d{9})(?:$|[^A-Za-z\d])`), nil},
}

func isDateOfNow(value string, now time.Time) bool {
	value = strings.ReplaceAll(value, "_", " ")
	for offset := -aboutNow; offset <= aboutNow; offset += aboutNow / 4 {
		for _, layout := range []string{time.DateOnly, "2006/01/02", "1/2/2006", "01/02/2006", "02/01/2006", "Jan 02 2006", "02 Jan 2006"} {
			if strings.Contains(" "+value, " "+now.Add(offset).Format(layout)) {
				return true
			}
		}
	}
	return false
}

func isEpochOfNow(value string, now time.Time) bool {
	return now.Sub(time.Unix(int64(Number(value[:10])), 0)).Abs() < aboutNow
}

// isClockOfNow guesses that a time of day is the present one unless its seconds are 00. It does not ask the clock, which
// would make the name of a test with a fixed time depend on the hour.
func isClockOfNow(value string, _ time.Time) bool { return value[6:] != "00" }

// Name gives the next test of a unit its name. Tests that then have the same name are numbered, so none is lost.
func (n *Namer) Name(unit, reported string) string {
	name := n.stabilize(unit, n.Scrub(reported))
	base := testKey{unit, name}
	for {
		n.uses[base]++
		if n.uses[base] == 1 {
			return name
		}
		numbered := testKey{unit, name + " #" + strconv.Itoa(n.uses[base])}
		if n.uses[numbered] == 0 {
			n.uses[numbered]++
			return numbered.name
		}
	}
}

// stabilize replaces the values in a name that would differ in the next run, such as times and ports. A value that is written
// in the unit's source is fixed, and stays.
func (n *Namer) stabilize(unit, name string) string {
	if !strings.ContainsAny(name, "0123456789") && !ContainsAny(name, "tmp", "emp", "/folders/") {
		return name
	}
	name = address().ReplaceAllString(name, addressMark)
	for _, kind := range volatileValues {
		for _, m := range slices.Backward(kind.pattern().FindAllStringSubmatchIndex(name, -1)) {
			value := name[m[2]:m[3]]
			varies := kind.varies == nil || kind.varies(value, n.now)
			if varies && !strings.Contains(n.source(unit), value) {
				name = name[:m[2]] + volatileMark + kind.label + "›" + name[m[3]:]
			}
		}
	}
	return name
}

// source is the text of a unit's file, or of the test files in its folder.
func (n *Namer) source(unit string) string {
	if text, known := n.sources[unit]; known {
		return text
	}
	var text strings.Builder
	text.WriteString(ReadText(n.Tree, unit))
	entries, _ := fs.ReadDir(n.Tree, unit) // a file has none
	for _, entry := range entries {
		if entry.Type().IsRegular() && strings.Contains(entry.Name(), "test") {
			text.WriteString(ReadText(n.Tree, path.Join(unit, entry.Name())))
		}
	}
	n.sources[unit] = text.String()
	return text.String()
}
