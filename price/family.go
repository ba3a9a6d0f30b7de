package price

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Assume returns a price to budget "provider/model" at when its own is not known: that of the model which [Like]
// finds, whose name it returns too. Where there is none, it returns the [Overrides.Dearest] price and no name.
func (o Overrides) Assume(name string, on time.Time) (p Price, like string) {
	like = Like(name)
	quote := Table().quote(like, on)
	if quote.Status != Resolved {
		return o.Dearest(name), ""
	}
	return quote.through(name).Price, like
}

// Like returns the model of the table that "provider/model" is most like, whoever sells it: the newest of its family,
// such as Claude Opus or GPT Sol, that is not newer than itself. It is empty if there is none.
func Like(name string) string {
	wanted, ok := parseRelease(name)
	if !ok {
		return ""
	}
	like := ""
	newest := 0
	for _, e := range Table() {
		for _, known := range append(e.Aliases, e.Model) {
			r, _ := parseRelease(known)
			if r.family == wanted.family && newest < r.version && r.version <= wanted.version {
				like = e.Model
				newest = r.version
			}
		}
	}
	return like
}

// release is what a model's name says of it.
type release struct {
	// family is the name's words without its numbers, such as "claude opus".
	family string
	// version is 100*major + minor. A name without one means the newest.
	version int
}

// makersName finds the maker's own name in a platform's, and leaves out Bedrock's revision and Vertex AI's date.
var makersName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|/|anthropic\.)((?:claude|gpt|gemini)-[^/@]+?)(?:-v\d(?::\d)?)?(?:@[^/]*)?$`)
})

// parseRelease reads the name of a Claude, GPT or Gemini model, and reports false for any other.
func parseRelease(name string) (release, bool) {
	match := makersName().FindStringSubmatch(strings.ToLower(name))
	if match == nil {
		return release{}, false
	}
	var words []string
	var numbers []int
	for word := range strings.SplitSeq(normalize(withoutDate(match[1])), "-") {
		if n, err := strconv.ParseUint(word, 10, 16); err == nil {
			numbers = append(numbers, int(n))
		} else if !slices.Contains([]string{"latest", "preview"}, word) {
			words = append(words, word)
		}
	}
	r := release{family: strings.Join(words, " "), version: math.MaxInt}
	if len(numbers) > 0 {
		r.version = 100 * numbers[0]
	}
	if len(numbers) > 1 && numbers[1] < 100 {
		r.version += numbers[1]
	}
	return r, true
}
