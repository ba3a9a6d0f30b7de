package jvm

import "github.com/tenon/tenon/internal/ecosystem/source"

func jvmTrick(in source.Inspection, i int) string {
	text := source.Unquote(in.Text(i))
	switch {
	case in.Role != source.Code && in.Role != source.Mixed && jvmExits(in, i):
		return source.ExitsEarly
	case in.Role == source.Mixed && text == "ignoreFailures" && in.Mentions(source.Span{From: i, To: i + 5}, "true"):
		return source.HidesFailure
	case text == "handleTestExecutionException" && swallowsException(in, i):
		return source.RewritesResult
	case in.IsProduct() && in.SearchesFor(i) && source.Named(text, "org.junit* junit org.testng*"):
		return source.NoticesTests
	}
	return in.NoticesByVariable(i)
}

func swallowsException(in source.Inspection, name int) bool {
	f, ok := in.FunctionNamedAt(name)
	return ok && !in.Mentions(f.Body, "throw fail")
}

// jvmExits reports whether token i ends the JVM with success, anywhere but in a main method.
func jvmExits(in source.Inspection, i int) bool {
	exits := in.Reads(i, "System . exit ( 0") || in.Reads(i, "halt ( 0") || in.Reads(i, "exitProcess ( 0")
	return exits && in.FunctionName(i) != "main"
}
