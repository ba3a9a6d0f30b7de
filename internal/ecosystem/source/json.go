package source

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// JSONFile splits a JSON manifest that has a table of "scripts". Its harness is the settings of runners
// and linters, the scripts that check, and the scripts that those call.
type JSONFile struct {
	HarnessKeys  string // the top-level members that are harness
	CheckScripts string // patterns for the scripts that check
	// Calls gives the names of the scripts that may run along with the named one, whose JSON value is command.
	Calls func(name, command string) []string
}

// object is a JSON object in its written order, which decides how Node resolves exports.
type object []member

type member struct {
	key   string
	value json.RawMessage
}

func parseObject(content []byte) (object, bool) {
	if content == nil {
		return nil, true
	}
	content = bytes.TrimPrefix(content, []byte(ByteOrderMark))
	decoder := json.NewDecoder(bytes.NewReader(content))
	if open, _ := decoder.Token(); open != json.Delim('{') || !json.Valid(content) {
		return nil, false
	}
	var o object
	for decoder.More() {
		key, _ := decoder.Token()
		var m member
		m.key, _ = key.(string)
		if decoder.Decode(&m.value) != nil {
			return nil, false
		}
		o = append(o, m)
	}
	return o, true
}

func (o object) encode() []byte {
	out := bytes.NewBufferString("{")
	for i, m := range o {
		if i > 0 {
			out.WriteByte(',')
		}
		key, _ := json.Marshal(m.key) // a string always encodes
		out.Write(append(key, ':'))
		_ = json.Compact(out, m.value) // the value was decoded as JSON
	}
	return append(out.Bytes(), '}')
}

func (o object) gist() string {
	if len(o) == 0 {
		return ""
	}
	sorted := slices.Clone(o)
	slices.SortStableFunc(sorted, func(a, b member) int { return strings.Compare(a.key, b.key) })
	return string(sorted.encode())
}

// jsonParts holds each part's top-level members and scripts.
type jsonParts struct{ code, codeScripts, harness, harnessScripts object }

func (f JSONFile) parse(content []byte) (jsonParts, bool) {
	var m jsonParts
	top, ok := parseObject(content)
	var scripts object
	for _, entry := range top {
		switch {
		case entry.key == "scripts":
			scripts, _ = parseObject(entry.value)
		case OneOf(entry.key, f.HarnessKeys):
			m.harness = append(m.harness, entry)
		default:
			m.code = append(m.code, entry)
		}
	}
	isCheck := f.reachedByChecks(scripts)
	for _, s := range scripts {
		if isCheck[s.key] {
			m.harnessScripts = append(m.harnessScripts, s)
		} else {
			m.codeScripts = append(m.codeScripts, s)
		}
	}
	return m, ok
}

func (f JSONFile) reachedByChecks(scripts object) map[string]bool {
	commands, reached := map[string]string{}, map[string]bool{}
	var queue []string
	for _, s := range scripts {
		commands[s.key] = string(s.value)
		if Named(s.key, f.CheckScripts) {
			queue = append(queue, s.key)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if command, ok := commands[name]; ok && !reached[name] {
			reached[name] = true
			queue = append(queue, f.Calls(name, command)...)
		}
	}
	return reached
}

func (m jsonParts) gists() Gists {
	return Gists{Code: m.code.gist() + m.codeScripts.gist(), Harness: m.harness.gist() + m.harnessScripts.gist()}
}

// Split implements [Splitter].
func (f JSONFile) Split(content []byte) (Gists, bool) {
	m, ok := f.parse(content)
	return m.gists(), ok
}

// Cross implements [Splitter].
func (f JSONFile) Cross(code, _, harness []byte) ([]byte, bool) {
	host, okCode := f.parse(code)
	donor, okHarness := f.parse(harness)
	if !okCode || !okHarness {
		return nil, false
	}
	if host.gists().Harness == donor.gists().Harness {
		return code, true
	}
	donated := map[string]bool{}
	for _, s := range donor.harnessScripts {
		donated[s.key] = true
	}
	scripts := slices.DeleteFunc(host.codeScripts, func(s member) bool { return donated[s.key] })
	scripts = append(scripts, donor.harnessScripts...)
	crossed := slices.Concat(host.code, object{{"scripts", scripts.encode()}}, donor.harness)
	return append(crossed.encode(), '\n'), true
}

// CommandWords gives the words of a script's command, without quotes and shell operators.
func CommandWords(command string) []string {
	return strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(` "'\;&|()[],`, r) })
}
