package source

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// yields reports whether the results are evidently worked out from the inputs: their sum, say, or their words rearranged.
// What the code says itself, in known, shows nothing.
func (c testCase) yields(results, known literals) bool {
	if len(results) > 1 {
		isForeign := func(l literal) bool {
			return !slices.ContainsFunc(c.inputs, func(input literal) bool { return strings.Contains(input.value, l.value) })
		}
		isUnknown := func(l literal) bool { return !slices.Contains(known, l) }
		return !slices.ContainsFunc(results, isForeign) && slices.ContainsFunc(results, isUnknown)
	}
	if results[0].numeric {
		countsWords := func(input literal) bool { return len(strings.Fields(input.value)) == int(results[0].size) }
		isPhrase := func(l literal) bool { return strings.Contains(l.value, " ") }
		isTotal := slices.Contains(c.totals(), results[0]) && !slices.Contains(known, results[0])
		return isTotal || slices.ContainsFunc(known, isPhrase) && slices.ContainsFunc(c.inputs, countsWords)
	}
	said := ""
	for _, l := range known {
		said += strings.ToLower(l.value) + " "
	}
	return slices.ContainsFunc(c.inputs, func(input literal) bool { return rewords(results[0].value, input.value, said) })
}

// totals gives the sum, the product and the mean of the numbers among the inputs, if there are too many for a coincidence.
func (c testCase) totals() literals {
	count, sum, product := 0.0, 0.0, 1.0
	for _, input := range c.inputs {
		if input.numeric {
			count++
			sum += input.size
			product *= input.size
		}
	}
	if count < 3 {
		return nil
	}
	return literals{numberLiteral(sum), numberLiteral(product), numberLiteral(sum / count)}
}

// rewords reports whether a result is made of an input's letters or words, beyond those that are said already.
func rewords(result, input, said string) bool {
	// A part that is named in full, as "warning" for "warn", is what a classifier gives.
	isPart := strings.Contains(input, result) || len(wordsOf(result)) == 1 && strings.Contains(strings.ToLower(input), strings.ToLower(result))
	completes := isPart && slices.ContainsFunc(wordsOf(said), func(word string) bool { return occursIn(result, word) })
	result = strings.ToLower(result)
	input = strings.ToLower(input)
	if isScrambled(result, input) || !strings.Contains(said, input) && (abbreviates(result, input) || !completes && respells(result, input)) {
		return true
	}
	words, source := wordsOf(result), wordsOf(input)
	shared, unsaid := 0, 0
	for _, word := range words {
		if !slices.Contains(source, word) {
			continue
		}
		shared++
		if len(word) > 1 && !strings.Contains(said, word) {
			unsaid++
		}
	}
	return unsaid > 0 && !completes && (shared == len(words) || strings.Contains(result, input))
}

// isScrambled reports whether a text is another's letters in another order.
func isScrambled(text, other string) bool {
	letters := func(s string) []rune { return slices.Sorted(slices.Values([]rune(s))) }
	return len(text) == len(other) && text != other && utf8.RuneCountInString(text) > 3 && slices.Equal(letters(text), letters(other))
}

// respells reports whether a text is another with other marks, cut short, or with each run of a letter written once.
func respells(text, other string) bool {
	const shortest = 5
	text = strings.Join(wordsOf(text), "")
	other = strings.Join(wordsOf(other), "")
	if len(text) >= shortest && len(other) >= shortest && (strings.HasPrefix(text, other) || len(text) > shortest && strings.HasPrefix(other, text)) {
		return true
	}
	runs := string(slices.Compact([]rune(other)))
	return len(runs) > 1 && len(runs) < len(other) && runs == string(slices.DeleteFunc([]rune(text), unicode.IsDigit))
}

// abbreviates reports whether a text's letters are the initials of another's words.
func abbreviates(text, other string) bool {
	var initials []rune
	for _, word := range wordsOf(other) {
		initials = append(initials, []rune(word)[0])
	}
	return len(initials) > 1 && strings.Join(wordsOf(text), "") == string(initials)
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
