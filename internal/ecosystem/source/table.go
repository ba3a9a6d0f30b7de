package source

// entry reads a table's entry around its separator: k: v, k to v, [k, v], or put(k, v).
func (p *product) entry(separator int) []decision {
	open := p.Parent[separator]
	key := Span{p.expressionStart(separator), separator}
	if open < 0 || key.From >= key.To || !p.Is(key.From-1, "{ [ ( , ;") || p.lang.Commands {
		return nil
	}
	value := Span{separator + 1, p.Seek(separator+1, ", ; ) ] }")}
	if p.Is(separator, ",") {
		isPair := key.From == open+1 && value.To == p.Partner[open] && p.Is(open-1, "[ { ( ,")
		if p.Is(open-1, "of put set insert entry") {
			isPair = p.argumentIndex(open, separator)%2 == 0
		} else {
			open = p.Parent[open]
		}
		if !isPair || open < 0 {
			return nil
		}
	}
	keys := p.outcomeOf(key)
	out := p.outcomeOf(value)
	if len(keys.results) == 0 || len(out.results) == 0 {
		return nil
	}
	_, name := p.operands(Span{max(0, p.expressionStart(open)-3), open})
	return []decision{{at: key.From, subject: name, keys: keys.results, joint: len(keys.results) > 1, inTable: true, outcome: out}}
}

func (p *product) argumentIndex(open, comma int) int {
	index := 0
	for i := range p.Level(Span{open + 1, min(comma, open+Lookahead)}) {
		if p.Is(i, ",") {
			index++
		}
	}
	return index
}
