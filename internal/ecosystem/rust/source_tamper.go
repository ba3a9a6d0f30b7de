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
	case in.IsProduct() && (in.Reads(i, "cfg ! ( test )") || in.Reads(i, "cfg ! ( not ( test )")),
		in.IsProduct() && in.Reads(i, "cfg ( test ) ] return"),
		in.IsProduct() && in.Reads(i, "cfg ( not ( test ) ) ]") && !in.Mentions(source.Span{From: i + 8, To: i + 11}, "use extern main type mod const static #"):
		return source.NoticesTests
	}
	return in.NoticesByVariable(i)
}
