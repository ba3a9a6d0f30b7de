package prose

import (
	"regexp"
	"strings"
	"sync"
)

// longestQuestion is in bytes. A longer text is a report or a specification, whatever it asks along the way.
const longestQuestion = 600

// The parts of the patterns that tell an English question from a task.
const (
	questionWords = `why|how|what|where|which|when|who`
	auxiliaries   = `(?:is|are|was|were|does|do|did|has|have|should|would|could)(?:n'?t)?|can|can'?t|will|won'?t`
	changeVerbs   = `add|adjust|apply|build|bump|change|clean|convert|correct|create|delete|disable|document|drop|edit|enable|ensure|extract|` +
		`fix|generate|handle|implement|improve|make|mend|merge|migrate|modify|move|optimi[sz]e|patch|port|refactor|remove|rename|repair|` +
		`replace|resolve|restore|revert|rewrite|simplify|solve|speed|split|support|switch|update|upgrade|use|write`
	courtesies = `(?:(?:hi|hey|hello|ok|so|and|but|also|then|now|please|kindly|just|question)\b[ ,:]*)*`
	explaining = `explain|describe|tell me|summari[sz]e|walk me through|help me understand`
)

type questionPatterns struct{ code, sentence, asks, requests *regexp.Regexp }

var patterns = sync.OnceValue(func() questionPatterns {
	anyOf := func(choices ...string) *regexp.Regexp {
		return regexp.MustCompile(`^` + courtesies + `(?:` + strings.Join(choices, "|") + `)`)
	}
	return questionPatterns{
		code: regexp.MustCompile("(?s)```.*?```|`[^`]*`"),
		// A sentence ends at a mark that a space follows, so that cart.go stays whole.
		sentence: regexp.MustCompile(`(?m)\S.*?(?:[.?!;:]+(?:\s|$)|$)`),
		asks: anyOf(
			`(?:`+questionWords+`|`+auxiliaries+`)\b.*\?`,
			`(?:`+questionWords+`)(?:'s| (?:`+auxiliaries+`)| to| many| much)\b`,
			`(?:(?:can|could|would) you `+courtesies+`)?(?:`+explaining+`)\b`,
		),
		requests: anyOf(
			`(?:`+changeVerbs+`)\b`,
			`.*(?:, |\b(?:and|then|please|you to) )(?:`+changeVerbs+`)\b`,
			`(?:can|could|would|will|shall|should) (?:we|this be|it be)\b`,
			`(?:(?:how|what) about|why not|why don'?t (?:you|we)|(?:would|do) you mind|let'?s)\b`,
			`(?:is it|would it be) possible (?:for you )?to (?:`+changeVerbs+`)\b`,
		),
	}
})

// askedOfYou matches "can you" with the words that follow it. Those say whether a change is asked for, or an explanation.
var askedOfYou = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:can|could|would|will) you ` + courtesies + `(` + explaining + `)?`)
})

// IsQuestion reports whether a task only asks to be told something. It knows English alone. In doubt it says no: a text
// that also asks for a change is a task, however politely it is put.
func IsQuestion(task string) bool {
	if len(task) > longestQuestion {
		return false
	}
	p := patterns()
	task = strings.NewReplacer("[", " ", "]", ": ").Replace(task) // a tag, as in "[question] how", is a sentence of its own
	text := p.code.ReplaceAllString(strings.ReplaceAll(strings.ToLower(task), "’", "'"), "it")
	asks := false
	for _, sentence := range p.sentence.FindAllString(text, -1) {
		ofYou := askedOfYou().FindStringSubmatch(sentence)
		if p.requests.MatchString(sentence) || ofYou != nil && ofYou[1] == "" {
			return false
		}
		asks = asks || p.asks.MatchString(sentence)
	}
	return asks
}
