package elision

import (
	"regexp"
	"strings"
	"sync"
)

// wording says how surely a comment's words stand for something that was left out.
type wording int

const (
	ordinary wording = iota
	doubtful
	plain
)

// mostWords is the length beyond which a comment explains something.
const mostWords = 16

const (
	code = `(code|functions?|funcs|methods?|implementations?|file|class(es)?|module|tests?|cases|imports|logic|contents?|lines|fields|` +
		`routes|handlers|helpers|definitions|body|config(uration)?|settings|styles|component|script|document|sections?|entries|types)`
	theRest   = `((rest|remainder) of|the rest|remaining|others?|existing|previous|original|(everything|all) (else|below|above))`
	unchanged = `(unchanged|unmodified|untouched|no changes?|(same )?as (before|above|previously)|(remains?|stays?|is|are) (exactly )?(the )?same|` +
		`as (it |they )?(is|was|were)|omitted|elided|truncated|for brevity|not shown|(go|goes|continues?) here)`
)

// phrases are compiled at the first write, which keeps them out of the program's start.
var phrases = sync.OnceValue(func() (p struct{ code, theRest, unchanged, alone *regexp.Regexp }) {
	p.code = regexp.MustCompile(`\b` + code + `\b`)
	p.theRest = regexp.MustCompile(`\b` + theRest + `\b`)
	p.unchanged = regexp.MustCompile(`\b` + unchanged + `\b`)
	p.alone = regexp.MustCompile(`^(` + unchanged + `|(keep |your )?(all )?(the )?` + theRest + ` (the |your )?(\w+ )?` + code + `( here)?)$`)
	return p
})

func wordingOf(comment string) wording {
	if comment == "" {
		return ordinary
	}
	comment = strings.ReplaceAll(strings.ToLower(comment), "…", "...")
	comment = strings.Trim(comment, " \t/#*-<!>;%{}[]()_,")
	trailsOff := strings.HasPrefix(comment, "...") || strings.HasSuffix(comment, "...")
	words := strings.FieldsFunc(comment, func(r rune) bool { return strings.ContainsRune(" \t.,:-()[]", r) })
	// A comment about "a" thing describes a case, and not the code that was here.
	if len(words) > mostWords || len(words) > 0 && (words[0] == "a" || words[0] == "an") && !trailsOff {
		return ordinary
	}
	text := strings.Join(words, " ")
	p := phrases()
	namesCode := p.code.MatchString(text)
	namesRest := p.theRest.MatchString(text)
	saysUnchanged := p.unchanged.MatchString(text)
	switch {
	case trailsOff && (saysUnchanged || namesRest && namesCode), namesRest && namesCode && saysUnchanged:
		return plain
	case trailsOff && (namesRest || namesCode || text == ""), saysUnchanged && (namesRest || namesCode), p.alone.MatchString(text):
		return doubtful
	case saysUnchanged && len(words) <= 5: // such as "Total and Sum are unchanged"
		return doubtful
	}
	return ordinary
}
