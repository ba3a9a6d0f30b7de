package rust

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/source"
)

// Dialects says how Rust is broken. The support lies inside each function, so that it needs no path and no crate root.
func (Ecosystem) Dialects() []*mutant.Dialect {
	return []*mutant.Dialect{{
		Language: rustLanguage(), Comment: "//", BlocksAreValues: true, Describe: describeRust, Empty: emptyRust,
		Leave: func(_ *mutant.Function, statement string) string { return "if true { " + statement + "; } " },
		Drop:  func(statement string) string { return "if false { " + statement + " }" },
		Probes: &mutant.Probes{
			Mark: func(_ *mutant.File, s mutant.Statement, number int) []mutant.Edit {
				return mutant.InBraces(s, fmt.Sprintf("tenon_reach(%d);", number))
			},
			Support: mutant.Support{InFunction: oneLine(rustProbes)},
		},
		Switch: &mutant.Switch{
			Copy: func(_ *mutant.Function, body string, number int) string {
				return fmt.Sprintf("#[allow(warnings, unused)] if tenon_mutant() == %d { return { %s\n}; }\n", number, body)
			},
			Support: mutant.Support{InFunction: oneLine(rustSwitch)},
		},
		Failure: mutant.FailureBy(`(?m)^error(\[E\d+\]|: could not compile)`, `assertion|did not panic|did not contain expected`),
	}}
}

// rustProbes names the test by its thread.
const rustProbes = `#[allow(warnings, unused)] fn tenon_reach(number: u32) {
	extern crate std;
	std::thread_local!(static SEEN: std::cell::RefCell<std::vec::Vec<u32>> = std::cell::RefCell::new(std::vec::Vec::new()));
	let is_new = SEEN.try_with(|seen| {
		let is_new = !seen.borrow().contains(&number);
		if is_new { seen.borrow_mut().push(number); }
		is_new
	});
	if !is_new.unwrap_or(false) { return; }
	let line = std::format!("{}\t*\t{}\n", number, std::thread::current().name().unwrap_or(""));
	let log = std::fs::OpenOptions::new().append(true).create(true).open(std::env::var_os("TENON_PROBES").unwrap_or_default());
	let _ = log.and_then(|mut log| std::io::Write::write_all(&mut log, line.as_bytes()));
}`

const rustSwitch = `#[allow(warnings, unused)] fn tenon_mutant() -> u32 {
	extern crate std;
	static NUMBER: std::sync::OnceLock<u32> = std::sync::OnceLock::new();
	*NUMBER.get_or_init(|| std::env::var("TENON_MUTANT").ok().and_then(|text| text.parse().ok()).unwrap_or(0))
}`

// oneLine keeps the lines after an insertion where they were. The names of doctests hold their line.
func oneLine(code string) string { return strings.Join(strings.Fields(code), " ") + " " }

func describeRust(u *source.Unit, tokens source.Function, f *mutant.Function) {
	end := tokens.Body.From - 1
	if where := u.Seek(tokens.Params.To+1, "where {"); where >= 0 {
		end = where
	}
	f.Results = mutant.TypeBetween(u, tokens.Params.To+2, end)
	f.Blank = blankStructure(u, tokens.Body)
	isConstant := u.Is(tokens.Name-2, "const") || u.Is(tokens.Name-3, "const")
	inMacro := false
	for open := u.Parent[tokens.Name]; open >= 0; open = u.Parent[open] {
		inMacro = inMacro || u.Is(open-1, "!") || u.Is(open-2, "!")
	}
	f.NoProbes = isConstant || inMacro
	f.HasOneResultType = strings.HasPrefix(f.Result(), "impl")
	f.NoSwitch = f.NoProbes || f.HasOneResultType
}

// blankStructure gives the structure that a body ends with, with a default in each field, or "" if it ends otherwise.
func blankStructure(u *source.Unit, body source.Span) string {
	if !u.Is(body.To-1, "}") {
		return ""
	}
	open := u.Partner[body.To-1]
	if u.At(open-1).Kind != source.Word || !u.Is(open-2, "{ ; }") || u.Is(open-1, "loop unsafe else async") {
		return ""
	}
	blank := u.Text(open-1) + " {"
	for at := range u.Level(u.Inside(open)) {
		if u.At(at).Kind == source.Word && (at == open+1 || u.Is(at-1, ",")) && u.Is(at+1, ": , }") {
			blank += " " + u.Text(at) + ": Default::default(),"
		}
	}
	return blank + " }"
}

func emptyRust(f *mutant.Function) []string {
	if f.Blank != "" {
		return mutant.Returning(f.Blank)
	}
	return mutant.Returning(rustValues(f.Result())...)
}

// rustValues gives one or two values of a type. They do not build if it has no default.
func rustValues(typeName string) []string {
	outer, inner, _ := strings.Cut(strings.TrimSuffix(typeName, ">"), "<")
	inner, _, _ = strings.Cut(inner, ",")
	switch {
	case typeName == "":
		return []string{""}
	case strings.HasSuffix(outer, "Result"):
		var values []string
		for _, value := range rustValues(cmp.Or(inner, "()")) {
			values = append(values, "Ok("+value+")")
		}
		return values
	case strings.HasPrefix(outer, "impl") && strings.HasSuffix(outer, "Iterator"):
		return []string{"core::iter::empty()"}
	case outer == "Option":
		return []string{"None", "Some(Default::default())"}
	case outer == "Vec":
		return []string{"Vec::new()", "Vec::from([Default::default()])"}
	case outer == "bool":
		return []string{"false", "true"}
	case outer == "String", strings.HasPrefix(outer, "&") && strings.HasSuffix(outer, "str"):
		return []string{`"".into()`, `"x".into()`}
	case source.OneOf(strings.TrimRight(outer, "0123456789"), "i u f isize usize"):
		return []string{"0 as " + outer, "1 as " + outer}
	}
	return []string{"Default::default()"}
}
