package php

import (
	"regexp"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

const lockFile = "composer.lock"

// Conventions describes the files of PHP projects.
func (Ecosystem) Conventions() source.Conventions {
	return source.Conventions{
		Languages:      []*source.Language{phpLanguage()},
		FixtureFolders: "_files",
		Manifests: []source.Manifest{{Names: "composer.json", Splitter: source.JSONFile{
			CheckScripts: "test test[:_\\-]* *[:_\\-]test *[:_\\-]tests tests phpunit unit lint lint[:_\\-]* check check[:_\\-]* analy[sz]e phpstan psalm cs ci",
			Calls:        composerScriptCalls,
		}}},
		Harness: "phpunit*.xml phpunit*.xml.dist phpunit.dist.xml phpstan*.neon phpstan*.neon.dist psalm*.xml psalm.xml.dist " +
			"phpcs.xml phpcs.xml.dist .phpcs.xml .phpcs.xml.dist .php-cs-fixer.* .php_cs .php_cs.dist infection.json*",
		LockFiles:       lockFile,
		Setup:           "bootstrap.php Bootstrap.php Pest.php",
		Runners:         []string{"phpunit", "composer test"},
		RunnerVariables: "PHPUNIT_COMPOSER_INSTALL __PHPUNIT_PHAR__",
	}
}

func composerScriptCalls(_, command string) []string {
	return source.CommandWords(strings.ReplaceAll(command, "@", " "))
}

func phpLanguage() *source.Language {
	return &source.Language{
		Extensions: ".php",
		Lex:        func(src string) []source.Token { return source.Lex(src, new(phpScanner).scan) },
		Directives: phpDirectives,
		FunctionAt: phpFunctionAt,
		Grammar: source.Grammar{
			EitherQuote: true, Arrows: source.ArrowEntries,
			Interpolates: func(text string) bool { return text[0] != '\'' && strings.Contains(text, "$") },
		},
		TestNames:       "*Test.php",
		TestsInFolders:  "*Test.php *Tests.php test*.php",
		TestsAreClasses: true,
		Tests:           phpTests,
		Disabled:        source.BodyMatches(`^[^{]*\{ (\$this ->|self ::|static ::) markTest(Skipped|Incomplete) `),
		Imports:         (*source.Unit).Words,
		Covers:          source.CoversByClassName,
		Trick:           phpTrick,
	}
}

type phpScanner struct {
	inCode bool // between <?php and ?>
}

func (s *phpScanner) scan(c source.Cursor) (source.Kind, int) {
	rest := c.Rest()
	switch {
	case !s.inCode && strings.HasPrefix(rest, "<?"):
		s.inCode = true
		return source.Word, 2 + source.WordSize(rest[2:])
	case !s.inCode:
		text, _, _ := strings.Cut(rest, "<?")
		return source.Quoted, len(text)
	case strings.HasPrefix(rest, "?>"):
		s.inCode = false
		return source.Punct, 2
	case rest[0] == '#' && !strings.HasPrefix(rest, "#["), strings.HasPrefix(rest, "//"):
		comment, _, _ := strings.Cut(rest[:source.LineSize(rest)], "?>")
		return source.Comment, len(comment)
	case strings.HasPrefix(rest, "/*"):
		return source.Comment, source.SlashCommentSize(rest, false)
	case source.HasAnyPrefix(rest, `"`, "'", "`"):
		return source.Quoted, source.DelimitedSize(rest, rest[:1], true)
	case strings.HasPrefix(rest, "<<<"):
		return source.Quoted, phpHeredocSize(rest)
	}
	return source.Punct, 0
}

// phpHeredocSize measures a here-document, whose closing word may be indented and followed by code.
func phpHeredocSize(s string) int {
	mark := strings.TrimLeft(s[len("<<<"):], ` '"`)
	closer := mark[:source.WordSize(mark)]
	if closer == "" {
		return 0
	}
	size := 0
	for line := range strings.Lines(s) {
		text := strings.TrimLeft(line, " \t")
		if size > 0 && text[:source.WordSize(text)] == closer {
			return size + len(line) - len(text) + len(closer)
		}
		size += len(line)
	}
	return size
}

// readAnnotation matches what PHPUnit, the analysers and frameworks such as Doctrine read in a comment.
var readAnnotation = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\s*])(@(?:test|testWith|dataProvider|depends|requires|group|before|after|beforeClass|afterClass|` +
		`expectedException\w*|runInSeparateProcess|doesNotPerformAssertions|phpstan-ignore|psalm-suppress|[A-Z]\w*[\\(])|phpcs:)`)
})

// phpDirectives keeps each comment from its first such annotation on.
func phpDirectives(_ *source.Unit, comments []source.Token) []source.Token {
	var kept []source.Token
	for _, c := range comments {
		if match := readAnnotation().FindStringSubmatchIndex(c.Text); match != nil {
			c.Text = c.Text[match[2]:]
			kept = append(kept, c)
		}
	}
	return kept
}

func phpFunctionAt(u *source.Unit, name int) (source.Function, bool) {
	if !u.Is(name-1, "function") && !u.Reads(name-2, "function &") {
		return source.Function{}, false
	}
	return u.DeclaredFunction(name)
}
