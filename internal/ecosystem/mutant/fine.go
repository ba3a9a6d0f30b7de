package mutant

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
)

const (
	// maxFine bounds the fine mutants of one target, and maxCopied the bytes of all their copies of its body.
	maxFine   = 40
	maxCopied = 256 << 10
	// maxQuoted is how much of a condition or a statement a message quotes.
	maxQuoted = 50
	// keptWords start the statements that are not dropped, since that could only fail to build or crash.
	keptWords = "return let const var val final auto static raise throw break continue next yield defer go goto import from use " +
		"fn def function class type pass assert del fallthrough"
)

var (
	bounds    = map[string]string{"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
	operators = map[string]string{
		"==": "!=", "!=": "==", "===": "!==", "!==": "===", "&&": "||", "||": "&&", "and": "or", "or": "and",
		"+": "-", "-": "+", "*": "/", "/": "*", "%": "*", "+=": "-=", "-=": "+=",
	}
	truths = map[string]string{"true": "false", "false": "true", "True": "False", "False": "True"}
	// isTuning matches a line whose numbers only tune speed or size.
	isTuning = source.BodyMatches(`(?i)\bmake\(|capacity|\.Grow\(|sleep|timeout|stacklevel|maxsize|0o?[67][0-7][0-7]\b`)
)

// addFine adds the small changes to the given lines of tokens. Each line gets one before any gets a second.
func (t *Target) addFine(lines [][]source.Token) {
	var rounds [][]*Mutant
	for _, tokens := range lines {
		for i, m := range t.fineOnLine(tokens) {
			if i == len(rounds) {
				rounds = append(rounds, nil)
			}
			rounds[i] = append(rounds[i], m)
		}
	}
	all := slices.Concat(rounds...)
	limit := maxFine
	if fn := t.Function; fn != nil {
		limit = min(limit, maxCopied/(fn.Body.End-fn.Body.Start))
	}
	t.Mutants = append(t.Mutants, all[:min(len(all), limit)]...)
}

// fineOnLine gives a line's mutants, the most telling first.
func (t *Target) fineOnLine(tokens []source.Token) []*Mutant {
	f := t.File
	var ofBounds, ofStatements, ofOperators, ofConstants []*Mutant
	add := func(list *[]*Mutant, s Span, text, what string) {
		*list = append(*list, &Mutant{Target: t, Kind: Fine, Line: f.Line(s.Start), Place: f.placeOf(s.Start), What: what, Edit: Edit{s, text}})
	}
	swap := func(list *[]*Mutant, token source.Token, text string) {
		add(list, Span{token.Start, token.End}, text, fmt.Sprintf("`%s` made `%s`", token.Text, text))
	}
	if len(tokens) == 0 || f.Dialect.Language.Commands {
		return nil
	}
	line := f.Slice(Span{tokens[0].Start, tokens[len(tokens)-1].End})
	hasText := slices.ContainsFunc(tokens, func(token source.Token) bool { return token.Kind == source.Quoted })
	for _, token := range tokens {
		var s Statement
		if at := f.statementAt(token.Start); at >= 0 {
			s = f.Statements[at]
		}
		condition := f.Slice(s.Condition)
		if s.Condition.holds(token.Start) && checksError(condition) {
			continue
		}
		if condition != "" && s.Condition.Start == token.Start {
			add(&ofStatements, s.Condition, f.Dialect.negate(condition), quote(condition)+" turned round")
		}
		if s.End > 0 && s.Start == token.Start && f.canDrop(s) {
			add(&ofStatements, s.Span, f.Dialect.drop(f.Slice(s.Span)), quote(strings.TrimSuffix(f.Slice(s.Span), ";"))+" dropped")
		}
		// Turning a lone comparison round has been done above.
		repeatsNegation := s.Condition.holds(token.Start) && strings.Contains(token.Text, "=") && !runner.ContainsAny(condition, "&&", "||", " and ", " or ")
		joinsText := hasText && source.OneOf(token.Text, "+ += % * /")
		switch {
		case bounds[token.Text] != "" && f.isSpaced(token):
			swap(&ofBounds, token, bounds[token.Text])
		case operators[token.Text] != "" && f.isBinary(token) && !repeatsNegation && !joinsText:
			swap(&ofOperators, token, operators[token.Text])
		case truths[token.Text] != "":
			swap(&ofConstants, token, truths[token.Text])
		case token.Kind == source.Number && !isTuning(line) && successor(token.Text) != "" && !strings.HasSuffix(f.Text[:token.Start], "."):
			swap(&ofConstants, token, successor(token.Text))
		}
	}
	return slices.Concat(ofBounds, ofStatements, ofOperators, ofConstants)
}

func (d *Dialect) negate(condition string) string {
	if d.Negate != nil {
		return d.Negate(condition)
	}
	return "!(" + condition + ")"
}

func (d *Dialect) drop(statement string) string {
	if d.Drop != nil {
		return d.Drop(statement)
	}
	return "{}"
}

// canDrop reports whether a statement is a call or an update, which later ones can be built without.
func (f *File) canDrop(s Statement) bool {
	tokens := f.tokensIn(s.Span)
	if s.Compound || s.Form > Lone || len(tokens) < 2 || source.OneOf(tokens[0].Text, keptWords) {
		return false
	}
	declares := tokens[1].Kind == source.Word && tokens[0].Text != "await" || source.OneOf(tokens[1].Text, "= , : := < *")
	isResult := f.Dialect.BlocksAreValues && tokens[len(tokens)-1].Text != ";"
	isLastValue := f.Dialect.Language.LastValueReturns && !f.Dialect.BlocksAreValues && f.isLastOfFunction(s)
	return !declares && !isResult && !isLastValue
}

// isLastOfFunction reports whether nothing but the ends of blocks follows a statement in its function.
func (f *File) isLastOfFunction(s Statement) bool {
	fn := f.functionAt(s.Start)
	return fn != nil && !slices.ContainsFunc(f.tokensIn(Span{s.End, fn.Body.End}), canRun)
}

// isSpaced reports whether white space stands on both sides of a token, which tells a comparison from a type's brackets.
func (f *File) isSpaced(t source.Token) bool {
	return t.Start > 0 && t.End < len(f.Text) && f.Text[t.Start-1] <= ' ' && f.Text[t.End] <= ' '
}

// isBinary reports whether an operator stands between two operands, and is no part of a longer one.
func (f *File) isBinary(t source.Token) bool {
	before := f.tokensIn(Span{0, t.Start})
	after := f.tokensIn(Span{t.End, len(f.Text)})
	if len(before) < 2 || len(after) == 0 {
		return false
	}
	left := before[len(before)-1]
	right := after[0]
	endsOperand := left.Kind != source.Punct && !source.OneOf(left.Text, "return case yield in else move") ||
		source.OneOf(left.Text, ") ]") && before[len(before)-2].Text != "["
	isTight := left.End == t.Start && right.Start == t.End && (right.Kind != source.Punct || right.Text == "(")
	return endsOperand && (f.isSpaced(t) || isTight)
}

// successor gives a decimal number's text with one added, or "" for any other number.
func successor(number string) string {
	whole, fraction, hasPoint := strings.Cut(number, ".")
	value, err := strconv.ParseInt(strings.ReplaceAll(whole, "_", ""), 10, 32)
	if err != nil || len(whole) > 1 && whole[0] == '0' {
		return ""
	}
	if hasPoint {
		return fmt.Sprintf("%d.%s", value+1, fraction)
	}
	return fmt.Sprint(value + 1)
}

// quote puts the start of some code between backquotes, on one line. It cuts no word in two, since half a secret could not be masked.
func quote(code string) string {
	code = strings.Join(strings.Fields(code), " ")
	if len(code) > maxQuoted {
		code = code[:strings.LastIndexAny(code[:maxQuoted], ` ("'`)+1] + "…"
	}
	return "`" + code + "`"
}
