package tomldoc

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Expect reports whether v is present and of that kind. Another kind is an error.
func (r *Report) Expect(v *Value, kind Kind) bool {
	if v != nil && v.Kind != kind {
		r.Error(v.Place, "wrong-type", fmt.Sprintf("must be %s, not %s", kind, v.Kind), retype(v, kind))
	}
	return v.Is(kind)
}

func retype(v *Value, want Kind) string {
	switch {
	case want == Table && v.repeated:
		return "write the header with single brackets: [" + v.Path + "]"
	case want == Table:
		return "write its keys between { and }, or under the header [" + v.Path + "]"
	case want == Array:
		return `write the entries between brackets, such as ["one", "two"]`
	case want == String:
		return "write one text between double quotes"
	case want == Bool:
		return "write true or false, without quotes"
	}
	return "write only digits, such as 20000, without quotes or a decimal point"
}

// Text returns a string without the white space around it.
func (r *Report) Text(v *Value) string {
	if !r.Expect(v, String) {
		return ""
	}
	return Trim(v.Text)
}

// FilePath returns a string that names a file. It catches "docs\notes.md",
// which is valid TOML for a name with a line break in it.
func (r *Report) FilePath(v *Value) string {
	path := r.Text(v)
	switch {
	case !v.Is(String):
	case strings.ContainsFunc(v.Text, unicode.IsControl):
		r.Error(v.Place, "bad-value", "the path has a control character, as a backslash between double quotes starts an escape", "separate folders with /")
		return ""
	case path == "":
		r.Error(v.Place, "bad-value", "the path is empty", "name a file, or remove it")
	}
	return path
}

// Bool returns a boolean, or fallback.
func (r *Report) Bool(v *Value, fallback bool) bool {
	if !r.Expect(v, Bool) {
		return fallback
	}
	return v.Text == "true"
}

// Count returns a whole number of at least 0 that fits in 31 bits, or fallback.
func (r *Report) Count(v *Value, fallback int) int {
	if !r.Expect(v, Integer) {
		return fallback
	}
	n, err := strconv.ParseInt(v.Text, 0, 32)
	if err != nil || n < 0 {
		r.Error(v.Place, "bad-value", v.Text+" is out of range", fmt.Sprintf("use a number from 0 to %d", math.MaxInt32))
		return fallback
	}
	return int(n)
}

// Percent returns the number in a string such as "25%", above 0 and up to 100, or else 0.
func (r *Report) Percent(v *Value) float64 {
	if v == nil {
		return 0
	}
	digits, marked := strings.CutSuffix(strings.ReplaceAll(Trim(v.Text), "％", "%"), "%")
	digits = Trim(digits)
	// A comma is a decimal one, unless it could also mark thousands.
	if whole, fraction, ok := strings.Cut(digits, ","); ok && len(fraction) != 3 {
		digits = whole + "." + fraction
	}
	n, err := strconv.ParseFloat(digits, 64)
	if !marked || err != nil || strings.Trim(digits, "+0123456789.") != "" || n <= 0 || n > 100 {
		r.Error(v.Place, "bad-percent", "must be a percentage above 0 and up to 100", `write it in quotes and with its sign, such as "25%"`)
		return 0
	}
	return n
}

// Choice returns the option that a string names, or fallback.
func (r *Report) Choice(v *Value, fallback string, options ...string) string {
	if !r.Expect(v, String) {
		return fallback
	}
	if option, ok := Match(v.Text, options); ok {
		return option
	}
	r.Error(v.Place, "bad-value", fmt.Sprintf("%q is not a known value", v.Text), Advice(v.Text, options))
	return fallback
}

// List returns the elements of a list.
func (r *Report) List(v *Value) []*Value {
	if !r.Expect(v, Array) {
		return nil
	}
	return v.Items
}

// Entries returns the entries of a table whose keys the author chooses.
func (r *Report) Entries(v *Value) []*Value {
	if !r.Expect(v, Table) {
		return nil
	}
	return v.Items
}

// Fields is a table with fixed keys. It remembers which were asked for, so
// that whatever is left over can be reported as unknown.
type Fields struct {
	table *Value
	known []string
}

// Fields starts reading a table. An absent or mistyped one reads as empty.
func (r *Report) Fields(v *Value) *Fields {
	r.Expect(v, Table)
	return &Fields{table: v}
}

// Get returns an entry, or nil, and notes that its key is known. The key must be in Fold's form.
func (f *Fields) Get(key string) *Value {
	f.known = append(f.known, key)
	return f.table.Get(key)
}

// Known lists the keys that were asked for.
func (f *Fields) Known() []string { return f.known }

// Unknown lists the entries that were never asked for.
func (f *Fields) Unknown() []*Value {
	if !f.table.Is(Table) {
		return nil
	}
	var unknown []*Value
	for _, item := range f.table.Items {
		if !slices.Contains(f.known, Fold(item.Key)) {
			unknown = append(unknown, item)
		}
	}
	return unknown
}

// WarnUnknown warns that an entry is ignored, and suggests one of the known keys.
func (r *Report) WarnUnknown(v *Value, known []string) {
	fix := "remove it, or move it under the header that it belongs to"
	if near := Suggest(v.Key, known); near != "" {
		fix = didYouMean(near)
	}
	r.Warn(v.Place, "unknown-key", "unknown key, ignored", fix)
}
