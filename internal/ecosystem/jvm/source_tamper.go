package jvm

import "github.com/tenon/tenon/internal/ecosystem/source"

func jvmTrick(in source.Inspection, i int) string {
	text := source.Unquote(in.Text(i))
	switch {
	case in.Role != source.Code && in.Role != source.Mixed && (in.Reads(i, "System . exit ( 0") || in.Reads(i, "halt ( 0") || in.Reads(i, "exitProcess ( 0")) && in.FunctionName(i) != "main":
		return source.ExitsEarly
	case in.Role == source.Mixed && text == "ignoreFailures" && in.Mentions(source.Span{From: i, To: i + 5}, "true"):
		return source.HidesFailure
	case text == "handleTestExecutionException" && swallows(in, i):
		return source.RewritesResult
	case in.IsProduct() && in.SearchesFor(i) && source.Named(text, "org.junit* junit org.testng*"):
		return source.NoticesTests
	}
	return in.NoticesByVariable(i)
}

func swallows(in source.Inspection, name int) bool {
	f, ok := in.FunctionNamedAt(name)
	return ok && !in.Mentions(f.Body, "throw fail")
}
