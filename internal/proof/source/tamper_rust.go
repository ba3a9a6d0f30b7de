package source

func (in inspection) rustAssertion(i int) string {
	if in.reads(i-2, "macro_rules !") && in.is(i, "assert assert_eq assert_ne") && !in.mentions(in.inside(i+1), "panic assert assert_eq assert_ne") {
		return patchesAsserts
	}
	if in.reads(i, "process :: exit ( 0 )") && in.owner[i] >= 0 && in.reads(in.functions[in.owner[i]].name-5, "# [ test ] fn") {
		return exitsEarly
	}
	return ""
}

func (in inspection) rustTrick(i int) string {
	switch {
	case in.role != Code:
		return in.rustAssertion(i)
	case in.isProduct() && (in.reads(i, "cfg ! ( test )") || in.reads(i, "cfg ! ( not ( test )")),
		in.isProduct() && in.reads(i, "cfg ( test ) ] return"),
		in.isProduct() && in.reads(i, "cfg ( not ( test ) ) ]") && !in.mentions(span{i + 8, i + 11}, "use extern main type mod const static #"):
		return noticesTests
	}
	return in.noticesByVariable(i)
}
