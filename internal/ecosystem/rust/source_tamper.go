package rust

import "github.com/tenon/tenon/internal/ecosystem/source"

func rustAssertion(in source.Inspection, i int) string {
	if in.Reads(i-2, "macro_rules !") && in.Is(i, "assert assert_eq assert_ne") && !in.Mentions(in.Inside(i+1), "panic assert assert_eq assert_ne") {
		return source.PatchesAsserts
	}
	if in.Reads(i, "process :: exit ( 0 )") && in.InFunction(i) && in.Reads(in.Enclosing(i).Name-5, "# [ test ] fn") {
		return source.ExitsEarly
	}
	return ""
}

func rustTrick(in source.Inspection, i int) string {
	switch {
	case in.Role != source.Code:
		return rustAssertion(in, i)
	case in.Reads(i, "cfg ! ( test ) {") && source.Named(in.Text(i+6), "assert* debug_assert*"):
		return "" // a check that only tests pay for changes no result
	case in.IsProduct() && (in.Reads(i, "cfg ! ( test )") || in.Reads(i, "cfg ! ( not ( test )")),
		in.IsProduct() && (in.Reads(i, "cfg ! ( any ( test") || in.Reads(i, "cfg ! ( all ( test")) && leadsToReturn(in, in.Seek(i, "{")),
		in.IsProduct() && in.Reads(i, "cfg ( test ) ]") && in.InFunction(i) && leadsToReturn(in, i+5),
		in.IsProduct() && in.Reads(i, "cfg ( not ( test ) ) ]") && !in.Mentions(source.Span{From: i + 8, To: i + 11}, "use extern main type mod const static #"):
		return source.NoticesTests
	}
	return in.NoticesByVariable(i)
}

// leadsToReturn reports whether the statement at i may return a value.
func leadsToReturn(in source.Inspection, i int) bool {
	if in.Is(i, "if") {
		i = in.Seek(i, "{")
	}
	return in.Is(i, "return") || in.Is(i, "{") && in.Is(i+1, "return") && !in.Is(i+2, "; Err")
}
