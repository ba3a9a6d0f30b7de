package source

// Language describes how files of one kind are read. Only Extensions is required: without Lex, a
// file is judged by its path and compared as text. Lists of names are space-separated, and may
// hold patterns for path.Match.
type Language struct {
	// Extensions lists the endings of its files, each with its dot.
	Extensions string
	// Names lists the files that are in the language whatever their ending.
	Names string

	// Lex gives every token of src, comments included, and never fails.
	Lex func(src string) []Token
	// SpellOut gives u's tokens with the braces and semicolons that layout or keywords imply.
	// Brackets are not yet paired when it runs.
	SpellOut func(u *Unit) []Token
	// Directives keeps the comments that a compiler, runner or linter reads.
	Directives func(u *Unit, comments []Token) []Token
	// FunctionAt reads the function that the token at name names, if it names one.
	FunctionAt func(u *Unit, name int) (Function, bool)
	Grammar

	// TestNames are the files that define tests wherever they lie.
	TestNames string
	// TestsInFolders are the files that define tests inside a test folder, unless they look like helpers.
	TestsInFolders string
	// ProductFolder is one below which folders mirror the product's namespaces, so that "test" there is no test folder.
	ProductFolder string
	// TestsAreClasses says that TestsInFolders holds even among helpers, since folders only mirror packages.
	TestsAreClasses bool
	// TestsAmongData says that TestNames holds even in a folder of fixtures.
	TestsAmongData bool
	// NeverHarness says that a file is compiled with the product even when it is named like a runner's.
	NeverHarness bool
	// Inline is set if a source file may hold more than one part.
	Inline *Inline

	// Tests gives the tests that a file defines, in order.
	Tests func(u *Unit) []TestDef
	// Find replaces the usual way of [Find].
	Find func(defs []TestDef, reportedName string) (TestDef, bool)
	// Disabled reports whether a test's Body has a mark that skips it, or lets it fail, under no condition.
	Disabled func(body string) bool

	// Imports gives what may name another file, in whatever form Covers wants it.
	Imports func(u *Unit) []string
	// Covers reports whether a test file is about another file of the language.
	Covers func(test *Importer, codePath string) bool
	// LoadsUnseen reports whether a file may run or read code that it does not import. Without it, imports are not followed to
	// select tests: see [Catalog.Importers].
	LoadsUnseen func(src string) bool
	// HidesNames reports whether other files can use a file without its name.
	HidesNames func(file, src string) bool

	// Trick describes the way of fooling a runner that word or string i is part of, or is empty.
	Trick func(in Inspection, i int) string
	// FileTrick describes how a file fools a runner by its path alone, or is empty.
	FileTrick func(file string) string
	// ServesTests reports whether product code is a tool for tests, and so may know about them.
	ServesTests func(src string) bool
}

func (l *Language) readable() bool { return l.Lex != nil }

func (l *Language) hasInlineTests() bool { return l.Inline != nil && l.Inline.In == Code }

// Inline describes source files that hold tests beside code, or hooks beside tests.
type Inline struct {
	In       Role // the role that such a file has by its path
	Splitter Splitter
	// Role gives the role that the content makes of it.
	Role func(content []byte) Role
	// Separate gives the code and the tests of a file of code, each with its own line numbers.
	Separate func(content []byte) (code, tests []byte)
}

// Grammar is the traits of a language that the generic analysis asks about. The zero value is C's.
type Grammar struct {
	// LinesEndStatements says that a line break alone may end a statement.
	LinesEndStatements bool
	// Commands says that a statement is a command of the shell: spacing matters, a bare word is a
	// value, a call has no parentheses, and a script may run code of any language.
	Commands bool
	// EitherQuote says that 'a' and "a" are the same string.
	EitherQuote bool
	// Tuples says that the comma in (a,) has a meaning.
	Tuples bool
	// Docstrings says that a function may open with a string that only documents it.
	Docstrings bool
	// LastValueReturns says that a function gives the value of its last expression.
	LastValueReturns bool
	// TrailingIf says that a condition may follow what it guards: a if b.
	TrailingIf bool
	// TypeAfterName says that a declaration reads: var name type = value.
	TypeAfterName bool
	// DottedRanges says that dots in a pattern make it a range.
	DottedRanges bool

	Conditions ConditionStyle
	Arrows     ArrowStyle

	// OptionalSemicolon reports whether the semicolon at i could be left out.
	OptionalSemicolon func(u *Unit, i int) bool
	// Interpolates reports whether a quoted token holds code, and so is no literal.
	Interpolates func(text string) bool
}

// ConditionStyle says where the condition of an if ends.
type ConditionStyle int

// The styles of conditions.
const (
	InParentheses ConditionStyle = iota
	BeforeBrace
	BeforeColonOrThen
)

// ArrowStyle says what an arrow means to the search for hard-coded answers.
type ArrowStyle int

// The meanings of arrows.
const (
	NoArrows       ArrowStyle = iota
	ArrowFunctions            // x => x == 2
	ArmsEndAtComma            // 2 => 3,
	ArmsEndAtLine             // 2 -> 3
	ArrowEntries              // [2 => 3]
)
