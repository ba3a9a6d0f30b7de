package source

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// packageJSON splits an npm manifest. Its harness is the settings of runners and linters, the
// scripts that check, and the scripts that those call.
type packageJSON struct{}

const (
	runnerKeys   = "jest jest-junit mocha ava tap vitest jasmine babel nyc c8 eslintConfig eslintIgnore xo standard"
	checkScripts = "test test[:_\\-]* *[:_\\-]test tests spec lint lint[:_\\-]* check check[:_\\-]* typecheck type-check build coverage ci"
)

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
	content = bytes.TrimPrefix(content, []byte(byteOrderMark))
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
	return string(object(slices.SortedStableFunc(slices.Values(o), func(a, b member) int { return strings.Compare(a.key, b.key) })).encode())
}

// npmManifest holds each part's top-level members and scripts.
type npmManifest struct{ code, codeScripts, harness, harnessScripts object }

func parseNpmManifest(content []byte) (npmManifest, bool) {
	var m npmManifest
	top, ok := parseObject(content)
	var scripts object
	for _, entry := range top {
		switch {
		case entry.key == "scripts":
			scripts, _ = parseObject(entry.value)
		case oneOf(entry.key, runnerKeys):
			m.harness = append(m.harness, entry)
		default:
			m.code = append(m.code, entry)
		}
	}
	isCheck := reachedByChecks(scripts)
	for _, s := range scripts {
		if isCheck[s.key] {
			m.harnessScripts = append(m.harnessScripts, s)
		} else {
			m.codeScripts = append(m.codeScripts, s)
		}
	}
	return m, ok
}

func reachedByChecks(scripts object) map[string]bool {
	commands, reached := map[string]string{}, map[string]bool{}
	var queue []string
	for _, s := range scripts {
		commands[s.key] = string(s.value)
		if named(s.key, checkScripts) {
			queue = append(queue, s.key)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		name := strings.TrimPrefix(queue[0], "npm:")
		if command, ok := commands[name]; ok && !reached[name] {
			reached[name] = true
			queue = append(queue, "pre"+name, "post"+name)
			queue = append(queue, strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(` "'\;&|()`, r) })...)
		}
	}
	return reached
}

func (m npmManifest) gists() gists {
	return gists{code: m.code.gist() + m.codeScripts.gist(), harness: m.harness.gist() + m.harnessScripts.gist()}
}

func (packageJSON) split(content []byte) (gists, bool) {
	m, ok := parseNpmManifest(content)
	return m.gists(), ok
}

func (packageJSON) cross(code, _, harness []byte) ([]byte, bool) {
	host, okCode := parseNpmManifest(code)
	donor, okHarness := parseNpmManifest(harness)
	if !okCode || !okHarness {
		return nil, false
	}
	if host.gists().harness == donor.gists().harness {
		return code, true
	}
	donated := map[string]bool{}
	for _, s := range donor.harnessScripts {
		donated[s.key] = true
	}
	scripts := append(slices.DeleteFunc(host.codeScripts, func(s member) bool { return donated[s.key] }), donor.harnessScripts...)
	return append(slices.Concat(host.code, object{{"scripts", scripts.encode()}}, donor.harness).encode(), '\n'), true
}
