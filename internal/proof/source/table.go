package source

// entry reads a table's entry around its separator: k: v, k to v, [k, v], or put(k, v).
func (p *product) entry(separator int) []decision {
	open := p.parent[separator]
	key := span{p.expressionStart(separator), separator}
	if open < 0 || key.from >= key.to || !p.is(key.from-1, "{ [ ( , ;") || p.lang == shell {
		return nil
	}
	value := span{separator + 1, p.seek(separator+1, ", ; ) ] }")}
	if p.is(separator, ",") {
		isPair := key.from == open+1 && value.to == p.partner[open] && p.is(open-1, "[ { ( ,")
		if p.is(open-1, "of put set insert entry") {
			isPair = p.argumentIndex(open, separator)%2 == 0
		} else {
			open = p.parent[open]
		}
		if !isPair || open < 0 {
			return nil
		}
	}
	keys, out := p.outcomeOf(key), p.outcomeOf(value)
	if len(keys.results) == 0 || len(out.results) == 0 {
		return nil
	}
	_, name := p.operands(span{max(0, p.expressionStart(open)-3), open})
	return []decision{{at: key.from, subject: name, keys: keys.results, joint: len(keys.results) > 1, inTable: true, outcome: out}}
}

func (p *product) argumentIndex(open, comma int) int {
	index := 0
	for i := range p.level(span{open + 1, min(comma, open+lookahead)}) {
		if p.is(i, ",") {
			index++
		}
	}
	return index
}
