package golang

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
)

// Dialects says how Go is broken.
func (Ecosystem) Dialects() []*mutant.Dialect {
	return []*mutant.Dialect{{
		Language: goLanguage(), Comment: "//", Outline: outlineGo, Empty: emptyGo,
		Leave: func(_ *mutant.Function, statement string) string { return "if true { " + statement + " }; " },
		// The statement stays in the text, so that what it uses is still used.
		Drop: func(statement string) string { return "if false { " + statement + " }" },
		Probes: &mutant.Probes{
			Mark: func(f *mutant.File, s mutant.Statement, number int) []mutant.Edit {
				return mutant.InBraces(s, fmt.Sprintf("tenonReach%s(%d);", suffixOf(f), number))
			},
			Support: mutant.Support{InFile: goSupport(`tenonos "os"; tenonruntime "runtime"; tenonstrconv "strconv"; tenonstrings "strings"`, goProbes)},
		},
		Switch:  &mutant.Switch{Copy: copyGo, Support: mutant.Support{InFile: goSupport(`tenonos "os"`, goSwitch)}},
		Failure: goFailure,
	}}
}

func goFailure(output string) mutant.Failure {
	switch {
	case doesNotBuild(output):
		return mutant.Unbuilt
	case runner.ContainsAny(output, "panic: ", "fatal error: ", runner.NeverEnded):
		return mutant.Crash
	}
	return mutant.Check
}

// doesNotBuild matches the go command's own words, and a compiler's message, which has a column.
var doesNotBuild = source.BodyMatches(`\[(build|setup) failed\]|\A# \S+.*\n\S+\.go:\d+:\d+: `)

// goProbes finds the running test at the bottom of the stack. That is slow, so a probe that fires often stops looking, and
// counts for every test of the package. The arrays are shared without a lock, since a lost update only repeats a line.
const goProbes = `
var tenonLog§, tenonHits§, tenonLast§ = tenonos.Getenv("TENON_PROBES"), [1 << 14]int16{}, [1 << 14]uintptr{}
var tenonUnit§, _ = tenonos.Getwd()

//go:norace
func tenonReach§(number int) {
	const limit = 4000
	slot := number % (1 << 14)
	if tenonHits§[slot] > limit || tenonLog§ == "" {
		return
	}
	tenonHits§[slot]++
	var stack [256]uintptr
	bottom := uintptr(1)
	if depth := tenonruntime.Callers(1, stack[:]); depth > 3 && tenonHits§[slot] <= limit {
		bottom = stack[depth-3]
	}
	if tenonLast§[slot] == bottom {
		return
	}
	tenonLast§[slot] = bottom
	test := ""
	name := tenonruntime.FuncForPC(bottom - 1).Name()
	if parts := tenonstrings.Split(name[tenonstrings.LastIndex(name, "/")+1:], "."); parts[0] != "" && tenonstrings.HasPrefix(parts[1], "Test") {
		test = parts[1]
	}
	if log, err := tenonos.OpenFile(tenonLog§, tenonos.O_WRONLY|tenonos.O_APPEND|tenonos.O_CREATE, 0644); err == nil {
		log.WriteString(tenonstrconv.Itoa(number) + "\t" + tenonUnit§ + "\t" + test + "\n")
		log.Close()
	}
}
`

const goSwitch = `
var tenonMutant§ = tenonos.Getenv("TENON_MUTANT")
`

// suffixOf keeps apart the support code of one package's files. A file of its own would not share their build constraints.
func suffixOf(f *mutant.File) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(f.Path))) }

// goSupport adds imports on the line of the package clause, and code at the end, so that no line moves.
func goSupport(imports, code string) func(*mutant.File) []mutant.Edit {
	return func(f *mutant.File) []mutant.Edit {
		file, _ := parser.ParseFile(token.NewFileSet(), f.Path, f.Text, parser.PackageClauseOnly) // the outline has parsed it
		return []mutant.Edit{
			mutant.Insert(int(file.Name.End()-file.FileStart), "; import ("+imports+")"),
			mutant.Insert(len(f.Text), "\n"+strings.ReplaceAll(code, "§", suffixOf(f))),
		}
	}
}

// copyGo puts the copy in a closure, where it has labels and results of its own.
func copyGo(f *mutant.Function, body string, number int) string {
	call := fmt.Sprintf("func() %s { %s\n}()", f.ResultList, body)
	if len(f.Results) > 0 {
		call = "return " + call
	} else {
		call += "; return"
	}
	return fmt.Sprintf("if tenonMutant%s == \"%d\" { %s }\n", suffixOf(f.File), number, call)
}

// emptyGo returns zero values, but a pointer to one in place of nil: a test that only asks for no error and no nil is hollow.
func emptyGo(f *mutant.Function) []string {
	var declarations string
	var blanks, others []string
	for i, result := range f.Results {
		name := fmt.Sprint("tenon", i)
		pointee, isPointer := strings.CutPrefix(result, "*")
		declarations += fmt.Sprintf("var %s %s; _ = %[1]s; ", name, pointee)
		blank := name
		other := name
		switch {
		case isPointer:
			blank = "&" + name
			other = "nil"
		case strings.HasPrefix(result, "[]"), strings.HasPrefix(result, "map["):
			blank = result + "{}"
			other = blank
			if result[0] == '[' {
				other = "make(" + result + ", 1)"
			}
		case result == "bool":
			other = "true"
		case result == "string":
			other = `"x"`
		case source.OneOf(strings.TrimRight(result, "0123456789"), "int uint float byte rune time.Duration"):
			other = "1"
		}
		blanks = append(blanks, blank)
		others = append(others, other)
	}
	statements := []string{declarations + "return " + strings.Join(blanks, ", ")}
	// A nil pointer would fail the very tests that the first form is meant to let pass.
	if !slices.Equal(blanks, others) && !slices.Contains(others, "nil") {
		statements = append(statements, declarations+"return "+strings.Join(others, ", "))
	}
	return statements
}

// outlineGo reads a file with Go's own parser. A function literal counts as part of the function around it, if there is one.
func outlineGo(f *mutant.File) {
	file, err := parser.ParseFile(token.NewFileSet(), f.Path, f.Text, parser.SkipObjectResolution)
	if err != nil {
		return
	}
	o := goOutline{f, file.FileStart}
	names := map[ast.Node]ast.Node{}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.KeyValueExpr:
			names[node.Value] = node.Key
		case *ast.ValueSpec:
			for i, value := range node.Values[:min(len(node.Values), len(node.Names))] {
				names[value] = node.Names[i]
			}
		case *ast.FuncDecl:
			o.addFunction(node.Name, node.Type, node.Body)
			return false
		case *ast.FuncLit:
			o.addFunction(names[node], node.Type, node.Body)
			return false
		}
		return true
	})
}

type goOutline struct {
	file *mutant.File
	base token.Pos
}

func (o goOutline) span(node ast.Node) mutant.Span {
	return mutant.Span{Start: int(node.Pos() - o.base), End: int(node.End() - o.base)}
}

func (o goOutline) addFunction(name ast.Node, signature *ast.FuncType, body *ast.BlockStmt) {
	if body == nil || len(body.List) == 0 {
		return
	}
	fn := &mutant.Function{Start: o.span(signature).Start}
	fn.Body = mutant.Span{Start: o.span(body.List[0]).Start, End: o.span(body.List[len(body.List)-1]).End}
	if name != nil {
		fn.Name = o.file.Slice(o.span(name))
	}
	if signature.Results != nil {
		fn.ResultList = o.file.Slice(o.span(signature.Results))
		for _, field := range signature.Results.List {
			fn.Results = append(fn.Results, slices.Repeat([]string{o.file.Slice(o.span(field.Type))}, max(len(field.Names), 1))...)
		}
	}
	// In a closure, these would see another frame.
	fn.NoSwitch = strings.Contains(o.file.Slice(fn.Body), "runtime.Caller")
	o.file.Functions = append(o.file.Functions, fn)
	ast.Inspect(body, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.BlockStmt:
			o.addStatements(node.List, mutant.InBlock)
		case *ast.CaseClause:
			o.addStatements(node.Body, mutant.InBlock)
		case *ast.CommClause:
			o.addStatements(node.Body, mutant.InBlock)
		case *ast.IfStmt:
			if next, isElseIf := node.Else.(*ast.IfStmt); isElseIf {
				o.addStatements([]ast.Stmt{next}, mutant.Continued)
			}
		}
		return true
	})
}

func (o goOutline) addStatements(list []ast.Stmt, form mutant.Form) {
	for _, node := range list {
		s := mutant.Statement{Span: o.span(node), Form: form}
		switch node := node.(type) {
		case *ast.CaseClause, *ast.CommClause, *ast.EmptyStmt:
			continue
		case *ast.IfStmt:
			s.Compound = true
			s.Condition = o.span(node.Cond)
		case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt, *ast.BlockStmt, *ast.LabeledStmt:
			s.Compound = true
		}
		o.file.Statements = append(o.file.Statements, s)
	}
}
