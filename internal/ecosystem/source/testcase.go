package source

import "slices"

// testCase is one call of a function by a test that expects a known result of it.
type testCase struct {
	example
	inputs literals // what the test passes, directly, in a variable, in the receiver or in a table's row
}

// expecting finds the cases in which the tests expect the results of one of the callees.
func (s *samples) expecting(results literals, callees []string) []testCase {
	var cases []testCase
	anchors := s.occurrences[results[0].value]
	for _, at := range anchors[:min(len(anchors), maxOccurrences)] {
		f := s.files[at.file]
		call, ok := f.nearestCall(at.token, callees)
		isFar := func(l literal) bool { return !s.near(at, l) }
		if !ok || f.arguments(call).holds(at.token) || slices.ContainsFunc(results[1:], isFar) {
			continue
		}
		if inputs := slices.Concat(f.given(call, at.token), f.row(at.token, call, results)); len(inputs) > 0 {
			cases = append(cases, testCase{example{f, f.At(at.token).Line}, inputs})
		}
	}
	return cases
}

func (s Span) holds(token int) bool { return s.From <= token && token < s.To }

// nearestCall finds the call of one of the callees that is closest to a token, in the same test or below its table.
func (f *sampleFile) nearestCall(token int, callees []string) (call int, ok bool) {
	for _, callee := range callees {
		calls := f.calls[callee]
		next, _ := slices.BinarySearch(calls, token)
		for _, i := range calls[max(next-1, 0):min(next+1, len(calls))] {
			inReach := Span{token - maxTokenDistance, token + tableLength}.holds(i)
			inSameTest := f.testAt(i) == f.testAt(token) || f.testAt(token) == 0
			if inReach && inSameTest && (!ok || f.distance(i, token) < f.distance(call, token)) {
				call = i
				ok = true
			}
		}
	}
	return call, ok
}

// distance counts the line breaks and the ends of statements between two tokens.
func (f *sampleFile) distance(a, b int) int {
	between := Span{min(a, b), max(a, b)}
	n := f.At(between.To).Line - f.At(between.From).Line
	for i := between.From; i < between.To; i++ {
		if f.Text(i) == ";" {
			n++
		}
	}
	return n
}

// arguments gives what is passed to the function that token call names.
func (f *sampleFile) arguments(call int) Span {
	switch {
	case f.lang.Commands:
		return Span{call + 1, f.StatementEnd(call)}
	case f.Is(call+1, "("):
		return f.Inside(call + 1)
	}
	return Span{call + 1, call + 1}
}

// given gives the literals of a call's receiver and arguments, and of the earlier statements that fill the variables among
// them. The token of the expected result is no part of those.
func (f *sampleFile) given(call, expected int) literals {
	s := Span{call, min(f.arguments(call).To, call+Lookahead)}
	for f.Is(s.From-1, ". ->") && s.From > max(1, call-Lookahead) {
		s.From = f.Partner[s.From-2]
		if f.Is(s.From, "(") && f.At(s.From-1).Kind == Word {
			s.From--
		}
	}
	found := f.literalsIn(s)
	for i := max(0, s.From-maxTokenDistance); i < s.From; i++ {
		fills := f.At(i).Kind == Word && f.Is(i+1, "= := . -> [") && !f.Is(i-1, ". ->") && !f.Is(i+2, "range")
		if !fills || f.testAt(i) != f.testAt(call) || !f.Mentions(s, f.Text(i)) {
			continue
		}
		statement := Span{i, min(f.StatementEnd(i), s.From)}
		if !statement.holds(expected) && !f.Mentions(statement, f.Text(call)) {
			found = append(found, f.literalsIn(statement)...)
			i = max(i, statement.To-1)
		}
	}
	return found
}

// row gives the other literals of the row that holds a token, if that is in a table above the call.
func (f *sampleFile) row(token, call int, results literals) literals {
	for open := f.Parent[token]; open >= 0 && token < f.Partner[open] && f.Partner[open] < min(call, open+Lookahead); open = f.Parent[open] {
		others := f.literalsIn(f.Inside(open))
		for _, result := range results {
			if i := slices.Index(others, result); i >= 0 {
				others = slices.Delete(others, i, i+1)
			}
		}
		if len(results) == 1 && len(others) > 0 || len(others.telling()) > 0 {
			return others
		}
	}
	return nil
}

func (f *sampleFile) literalsIn(s Span) literals {
	var found literals
	for i := s.From; i < s.To; i++ {
		if l, ok := f.sampleAt(i); ok {
			found = append(found, l)
		}
	}
	return found
}
