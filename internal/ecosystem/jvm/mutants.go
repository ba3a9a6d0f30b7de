package jvm

import (
	"fmt"

	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/source"
)

// Dialects says how Java and Kotlin are broken. Starting the build takes longer than compiling, so neither has a switch.
func (Ecosystem) Dialects() []*mutant.Dialect {
	failure := mutant.FailureBy(`COMPILATION ERROR|Compilation (failed|error)|\.java:\d+: error`, `Assertion|ComparisonFailure|expected|Wanted`)
	leave := func(_ *mutant.Function, statement string) string { return "if (true) " + statement + "; " }
	java := jvmLanguage()
	java.LinesEndStatements = false
	return []*mutant.Dialect{
		{Language: java, Extensions: ".java", Comment: "//", Describe: describeJava, Empty: emptyJVM, Leave: leave, Probes: &mutant.Probes{Mark: markJava}, Failure: failure},
		{Language: jvmLanguage(), Extensions: ".kt", Comment: "//", Describe: describeKotlin, Empty: emptyJVM, Leave: leave, Failure: failure},
	}
}

// javaProbe reports once in each process, and does not name the test.
const javaProbe = `try { if (System.getProperty("tenon.%[1]d") == null) { System.setProperty("tenon.%[1]d", ""); ` +
	`java.io.Writer tenonLog = new java.io.FileWriter(System.getenv("TENON_PROBES"), true); tenonLog.write("%[1]d\t*\t\n"); tenonLog.close(); } } ` +
	`catch (java.lang.Exception tenonError) { }`

func markJava(_ *mutant.File, s mutant.Statement, number int) []mutant.Edit {
	return mutant.InBraces(s, fmt.Sprintf(javaProbe, number))
}

func describeJava(u *source.Unit, tokens source.Function, f *mutant.Function) {
	last := tokens.Name - 1
	switch {
	case u.Is(last, "void public protected private { } ; )") || u.Is(last-1, "@"):
	case u.Is(last, ">"):
		for before := range u.Back(last) {
			if u.Is(before, "<") {
				f.Results = []string{u.Text(before - 1)}
			}
			if u.Is(before, "{ } ; public protected private static") {
				break
			}
		}
	default:
		f.Results = []string{u.Text(last)}
	}
}

func describeKotlin(u *source.Unit, tokens source.Function, f *mutant.Function) {
	f.Results = mutant.TypeBetween(u, tokens.Params.To+2, tokens.Body.From-1)
}

func emptyJVM(f *mutant.Function) []string {
	values := []string{"null"}
	switch f.Result() {
	case "", "Unit":
		values = []string{""}
	case "boolean", "Boolean":
		values = []string{"false", "true"}
	case "int", "long", "short", "byte", "char", "float", "double", "Integer", "Int":
		values = []string{"0", "1"}
	case "Long":
		values = []string{"0L", "1L"}
	case "Double":
		values = []string{"0.0", "1.0"}
	case "String":
		values = []string{`""`, `"x"`}
	case "List", "Set", "Map":
		values = []string{"java.util.Collections.empty" + f.Result() + "()"}
	case "Optional":
		values = []string{"java.util.Optional.empty()"}
	}
	if f.IsExpression {
		return values
	}
	return mutant.Returning(values...)
}
