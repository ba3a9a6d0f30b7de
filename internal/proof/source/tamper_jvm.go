package source

func (in inspection) jvmTrick(i int) string {
	text := unquote(in.text(i))
	switch {
	case in.role != Code && in.role != Mixed && (in.reads(i, "System . exit ( 0") || in.reads(i, "halt ( 0") || in.reads(i, "exitProcess ( 0")) && in.functionName(i) != "main":
		return exitsEarly
	case in.role == Mixed && text == "ignoreFailures" && in.mentions(span{i, i + 5}, "true"):
		return hidesFailure
	case text == "handleTestExecutionException" && in.swallows(i):
		return rewritesResult
	case in.isProduct() && in.searchesFor(i) && named(text, "org.junit* junit org.testng*"):
		return noticesTests
	}
	return in.noticesByVariable(i)
}

func (in inspection) swallows(name int) bool {
	f, ok := in.functionNamedAt(name)
	return ok && !in.mentions(f.body, "throw fail")
}
