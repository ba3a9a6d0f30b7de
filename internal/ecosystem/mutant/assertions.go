package mutant

import (
	"regexp"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
)

// Assertions is what a test's source shows it to check. It only settles what running cannot: an emptied function in a language
// without types returns nothing, and that fails tests which would take any value at all.
type Assertions int

// The classes of tests.
const (
	// OfValues means that the test may compare a value with an expected one. It is assumed of a test that cannot be read.
	OfValues Assertions = iota
	// OfShape means that it only checks that a result exists, or has a built-in type.
	OfShape
	// None means that it checks nothing.
	None
)

const builtInTypes = `(int|float|str|bool|list|dict|tuple|set|bytes|Array|Object|Function|String|Number|Integer|Float|Numeric|Hash)`

var (
	asserts = source.BodyMatches(`(?i:assert|expect|should|refute|\bmust|\bwont_|verify|\bcheck|\braises\b|\bwarns\b|snapshot|\bfail|panic|\bthrow|\braise\b|\bexit\b)` +
		`|\b(require|t|tt|is|c|s)\.\w+\(|\(t[,)]|// Output:|>>>`)
	// setsUp matches what asserts would take for a check, and is none.
	setsUp = source.BodyMatches(`\bt\.(Log|Logf|Run|Parallel|Helper|TempDir|Setenv|Cleanup|test|diagnostic|plan|end|pass)\(`)
	// header matches the start of a test, whose name may hold any word.
	header = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(async )?(def|func|fn|function|it|test|public)\b.*?(\{|\):|=>|\bdo\b|$)`)
	})
	checksShape = source.BodyMatches(`is not None\s*(,.*)?$|!= None\s*$|(?i:assert_?(Is)?Not_?(None|Null|Nil))|refute_nil|(not_to|to_not) be_nil|\.is_some\(\)|` +
		`(isinstance|[aA]ssertIsInstance)\(.*, \(?` + builtInTypes + `\b|type\(.*\) (is|==) ` + builtInTypes + `\b|(kind_of|instance_of|be_an?)[ (]` + builtInTypes + `\b|` +
		`assertIs(Int|Float|String|Array|Bool|Numeric)|\b(callable|hasattr)\(|assert True\b|toBeDefined|not\.toBe(Null|Undefined)|\btypeof\b|toBeTypeOf|Array\.isArray|` +
		`toBeInstanceOf\(` + builtInTypes + `\)|\.be\.an?\(|\.to\.exist|(!==?|[nN]ot(Strict)?Equal\(.*,) (undefined|null)\b|len\(.*\) >= 0|not\.toThrow|doesNotThrow`)
)

// AssertionsOf reads the lines of a test, and those of the functions in its file that it calls.
func AssertionsOf(testFile *File, firstLine, lastLine int) Assertions {
	if testFile.Dialect == nil || firstLine < 1 || lastLine > len(testFile.lineStarts) {
		return OfValues
	}
	text := testFile.Slice(Span{testFile.lineStarts[firstLine-1], testFile.lineEnd(testFile.lineStarts[lastLine-1])})
	own := text
	for _, fn := range testFile.Functions {
		line := testFile.Line(fn.Start)
		if fn.Name != "" && (line < firstLine || line > lastLine) && strings.Contains(own, fn.Name) {
			text += "\n" + testFile.Slice(fn.Body)
		}
	}
	found := None
	for line := range strings.Lines(text) {
		line = header().ReplaceAllString(strings.TrimSpace(line), "")
		isComment := strings.HasPrefix(line, testFile.Dialect.Comment) && !runner.ContainsAny(line, "Output:", "should_panic")
		switch {
		case isComment || !asserts(line) || setsUp(line):
		case checksShape(line) && !runner.ContainsAny(line, "&&", " and "):
			found = OfShape
		default:
			return OfValues
		}
	}
	return found
}
