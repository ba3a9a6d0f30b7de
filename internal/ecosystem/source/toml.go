package source

import (
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// TOMLFile splits a TOML manifest by space-separated lists of dotted keys. The rest is code.
type TOMLFile struct{ Tests, Harness string }

type table = map[string]any

// parts gives the code as a table, and the other parts by dotted key.
func (f TOMLFile) parts(content []byte) (code, tests, harness table, ok bool) {
	code = table{}
	if len(content) > MaxSource || toml.Unmarshal([]byte(PlainText(content)), &code) != nil {
		return nil, nil, nil, false
	}
	return code, takeKeys(code, f.Tests), takeKeys(code, f.Harness), true
}

func takeKeys(from table, keys string) table {
	taken := table{}
	for key := range strings.FieldsSeq(keys) {
		if value := takeKey(from, key); value != nil {
			taken[key] = value
		}
	}
	return taken
}

// takeKey removes a value, and with it the tables that held nothing else.
func takeKey(from table, key string) any {
	first, rest, nested := strings.Cut(key, ".")
	value := from[first]
	if !nested {
		delete(from, first)
		return value
	}
	inner, _ := value.(table)
	value = takeKey(inner, rest)
	if value != nil && len(inner) == 0 {
		delete(from, first)
	}
	return value
}

func putKey(into table, key string, value any) {
	first, rest, nested := strings.Cut(key, ".")
	if !nested {
		into[first] = value
		return
	}
	inner, ok := into[first].(table)
	if !ok {
		inner = table{}
		into[first] = inner
	}
	putKey(inner, rest, value)
}

func tableGist(t table) string { return fmt.Sprintf("%#v", t) }

// Split implements [Splitter].
func (f TOMLFile) Split(content []byte) (Gists, bool) {
	code, tests, harness, ok := f.parts(content)
	return Gists{tableGist(code), tableGist(tests), tableGist(harness)}, ok
}

// Cross implements [Splitter].
func (f TOMLFile) Cross(code, tests, harness []byte) ([]byte, bool) {
	result, ownTests, ownHarness, okCode := f.parts(code)
	_, wantedTests, _, okTests := f.parts(tests)
	_, _, wantedHarness, okHarness := f.parts(harness)
	if !okCode || !okTests || !okHarness {
		return nil, false
	}
	if tableGist(ownTests) == tableGist(wantedTests) && tableGist(ownHarness) == tableGist(wantedHarness) {
		return code, true
	}
	for _, part := range []table{wantedTests, wantedHarness} {
		for key, value := range part {
			putKey(result, key, value)
		}
	}
	out, err := toml.Marshal(result)
	return append(out, '\n'), err == nil
}
