package backlog

import (
	"slices"

	"go.yaml.in/yaml/v4"
)

const textKeys = "text criterion description statement"

var recordID = pattern(`^\p{Lu}*-?\d+(?:\.\d+)*$`)

// record is an entry of an SRD's list in any of its forms: "text", "ID: text", "ID: {text: ...}" or "{id: ID, text: ...}".
type record struct {
	id, text string
	line     int
	rest     mapping
}

// records reads a list of them, or a mapping from their ids. attributes are the keys that cannot be an id.
func (f yamlFile) records(n *yaml.Node, what, attributes string) []record {
	var found []record
	for _, entry := range list(n) {
		if !isMapping(entry) {
			found = append(found, record{text: f.text(entry, "this "+what), line: entry.Line})
			continue
		}
		m := f.mapping(entry, "this "+what)
		f.checkSpelling(m, attributes)
		f.checkIndents(m, what, false)
		keyed := m.without(attributes + " id " + textKeys)
		// Beside an id such as R1.1, a word such as "rationale" is an attribute that tenon has no use for.
		numbered := slices.DeleteFunc(slices.Clone(keyed), func(p pair) bool { return !hasDigit(p.key) })
		switch {
		case m.get("id") != nil || len(keyed) == 0 || len(numbered) == 0 && m.get(textKeys) != nil:
			f.checkIndents(m, what, true)
			found = append(found, record{f.text(m.get("id"), "the id"), f.text(m.get(textKeys), "the text"), entry.Line, m})
		case len(numbered) == 1 && entry != n:
			found = append(found, f.keyedRecords(numbered, m.only(attributes+" "+textKeys+" status "+claimKeys), what, attributes)...)
		default:
			found = append(found, f.keyedRecords(keyed, m.only(attributes), what, attributes)...)
		}
	}
	return found
}

// checkIndents reports keys that a wrong indent has put where they would be passed over. With named, the
// record has its id already, so another is one of those.
func (f yamlFile) checkIndents(m mapping, what string, named bool) {
	for _, p := range m {
		isSecondID := named && recordID().MatchString(p.key)
		if isSecondID || among(squash(p.key), "dependson acceptancecriteria requirements nongoals") {
			f.fail(p.line, "%.80q does not belong in this %s; correct its indent", p.key, what)
		}
	}
}

// keyedRecords reads pairs whose keys are ids. beside holds the attributes that stand next to them.
func (f yamlFile) keyedRecords(keyed, beside mapping, what, attributes string) []record {
	if len(keyed) > 1 && len(beside) > 0 {
		f.fail(beside[0].line, "%q stands beside more than one %s; indent it under the one that it is for, or start each with a dash", beside[0].key, what)
	}
	var found []record
	for _, p := range keyed {
		r := record{id: p.key, line: p.line, rest: beside}
		switch {
		case isMapping(p.value) || isNull(p.value):
			r.rest = slices.Concat(f.mapping(p.value, "this "+what), beside)
			f.checkSpelling(r.rest, attributes)
			f.checkIndents(r.rest, what, true)
			r.text = f.text(r.rest.get(textKeys), "the text")
		case p.value.Kind == yaml.SequenceNode && among("items", attributes):
			r.rest = mapping{{key: "items", value: p.value}}
		default:
			r.text = f.text(p.value, "the "+what+" "+p.key)
		}
		found = append(found, r)
	}
	return found
}
