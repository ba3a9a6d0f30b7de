package ruby

import (
	"path"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

const lockFile = "Gemfile.lock"

// Conventions describes the files of Ruby projects.
func (Ecosystem) Conventions() source.Conventions {
	return source.Conventions{
		Languages: []*source.Language{rubyLanguage()},
		TestFolders: []source.TestFolder{
			{Named: "spec specs", ForFiles: "*.rb *.erb *.haml *.slim"},
			{Under: "spec", Named: "fixtures support files data dummy cassettes vcr_cassettes"},
			{Under: ".", Named: "features", ForFiles: "*.rb *.feature"},
		},
		Dependencies:   "Gemfile Gemfile.* *.gemfile gems.rb *.gemspec Appraisals .ruby-version",
		LockFiles:      lockFile + " gems.locked",
		Harness:        "Rakefile .rspec .rspec-local .simplecov cucumber.yml .rubocop*.yml .standard*.yml spec_helper.rb rails_helper.rb test_helper.rb minitest_helper.rb",
		HarnessPaths:   "bin/rspec bin/rake",
		Helpers:        "shared_examples shared_contexts",
		HashCommented:  ".rspec .rubocop*.yml .standard*.yml",
		Runners:        []string{"rspec", "rake test", "rake spec"},
		FailureWaivers: []string{"--failure-exit-code 0", "--failure-exit-code=0"},
	}
}

func rubyLanguage() *source.Language {
	return &source.Language{
		Extensions: ".rb .rake .gemspec .ru",
		Names:      "Rakefile Gemfile",
		Lex:        lexRuby,
		SpellOut:   spellOutRuby,
		Directives: source.DirectivesStarting("frozen_string_literal", "encoding:", "coding:", "-*-", "rubocop:", "standard:", "typed:", "!/"),
		FunctionAt: rubyFunctionAt,
		Grammar: source.Grammar{
			EitherQuote: true, LastValueReturns: true, TrailingIf: true, DottedRanges: true,
			Conditions: source.BeforeBrace, Arrows: source.ArrowEntries,
			Interpolates: func(text string) bool { return text[0] != '\'' && strings.Contains(text, "#{") },
		},
		TestNames:      "*_spec.rb *_test.rb test_*.rb",
		TestsInFolders: "spec_*.rb tc_*.rb",
		ProductFolder:  "lib",
		Tests:          rubyTests,
		Find:           findRubyTest,
		Disabled:       source.BodyMatches(rubyDisabling),
		Imports:        rubyImports,
		Covers:         rubyCovers,
		Trick:          rubyTrick,
	}
}

func rubyFunctionAt(u *source.Unit, name int) (source.Function, bool) {
	plain := u.Is(name-1, "def") && !u.Is(name+1, ".")
	onReceiver := u.Is(name-1, ".") && u.Is(name-3, "def")
	if !plain && !onReceiver {
		return source.Function{}, false
	}
	f := source.Function{Name: name}
	after := name + 1
	if u.Is(after, "=") && u.At(after).Start == u.At(name).End {
		after++ // a setter
	}
	if u.Is(after, "(") {
		f.Params = u.Inside(after)
		after = u.Skip(after)
	}
	if u.Is(after, "=") {
		f.Body = source.Span{From: after + 1, To: u.StatementEnd(after + 1)}
		return f, true
	}
	open := u.Seek(after, "{ ;")
	if open > after {
		f.Params = source.Span{From: after, To: open}
	}
	f.Body = u.Inside(open)
	return f, u.Is(open, "{")
}

// rubyImports gives the paths that a file requires, and the constants that it names, since those are often autoloaded.
func rubyImports(u *source.Unit) []string {
	var found []string
	for i, t := range u.Tokens {
		const loaders = "require require_relative load"
		switch {
		case t.Kind == source.Quoted && (u.Is(i-1, loaders) || u.Is(i-1, "(") && u.Is(i-2, loaders)):
			found = append(found, "/"+strings.TrimLeft(strings.TrimSuffix(source.Unquote(t.Text), ".rb"), "./"))
		case isRubyConstant(t):
			found = append(found, t.Text)
		}
	}
	return found
}

func isRubyConstant(t source.Token) bool {
	return t.Kind == source.Word && 'A' <= t.Text[0] && t.Text[0] <= 'Z'
}

func rubyCovers(test *source.Importer, codePath string) bool {
	module := source.ModuleOf(codePath, "")
	constant := strings.ReplaceAll(path.Base(module), "_", "")
	return test.NamedAfter(module) || test.Imports(func(imported string) bool {
		return strings.EqualFold(imported, constant) || imported[0] == '/' && strings.HasSuffix("/"+module, imported)
	})
}
