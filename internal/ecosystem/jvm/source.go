package jvm

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// Conventions describes the files of Java and Kotlin projects.
func (Ecosystem) Conventions() source.Conventions {
	return source.Conventions{
		Languages:      []*source.Language{jvmLanguage(), {Extensions: ".scala .groovy", TestsInFolders: source.TestClassNames, TestsAreClasses: true}},
		FixtureFolders: "testFixtures",
		TestFolders:    []source.TestFolder{{Under: "src", Named: "*Test it", ForFiles: "*.java *.kt *.groovy *.scala"}},
		ProductPaths:   "src/main",
		Manifests: []source.Manifest{
			{Names: "pom.xml", Splitter: source.Spliced(pomLayout)},
			{Names: "build.gradle build.gradle.kts", Splitter: source.Spliced(gradleLayout)},
		},
		Dependencies: "libs.versions.toml settings.gradle settings.gradle.kts",
		LockFiles:    "gradle.lockfile",
		Harness: "mvnw mvnw.cmd gradlew gradlew.bat gradle.properties init.gradle junit-platform.properties testng.xml checkstyle*.xml detekt.yml " +
			"org.junit.jupiter.api.extension.Extension org.junit.platform.launcher.*",
		HarnessPaths:    ".mvn/maven.config .mvn/jvm.config .mvn/extensions.xml",
		Runners:         []string{"mvn test", "gradlew test"},
		FailureWaivers:  []string{"estFailureIgnore>true", "maven.test.failure.ignore>true", "maven.test.failure.ignore=true"},
		RunnerVariables: "surefire.test.class.path surefire.real.class.path org.gradle.test.worker",
	}
}

// jvmLanguage reads Java, Kotlin and Gradle's build scripts.
func jvmLanguage() *source.Language {
	return &source.Language{
		Extensions:      ".java .kt .kts .gradle",
		Lex:             func(src string) []source.Token { return source.Lex(src, scanJVM) },
		FunctionAt:      jvmFunctionAt,
		Grammar:         source.Grammar{LinesEndStatements: true, Arrows: source.ArmsEndAtLine, Interpolates: source.HasPlaceholder},
		TestsInFolders:  source.TestClassNames,
		TestsAreClasses: true,
		Tests:           jvmTests,
		Disabled:        source.BodyMatches(`@ (Disabled|Ignore) `),
		Imports:         (*source.Unit).Words,
		Covers:          source.CoversByClassName,
		LoadsUnseen:     source.BodyMatches(jvmLoading),
		HidesNames:      hidesNames,
		Trick:           jvmTrick,
	}
}

// jvmLoading matches the ways to load a class by a computed name or to start a program, and the frameworks that do so.
const jvmLoading = `Class\.forName|\b(loadClass|ServiceLoader|ProcessBuilder|Reflections|ClassGraph|SelectPackages|springframework|quarkus|micronaut|` +
	`cucumber|archunit|arquillian)\b|\b(javax|jakarta)\.(inject|enterprise|persistence)\b|getRuntime\(\)\.exec`

var topLevelType = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:\w+ )*(?:class|@?interface|enum|record) +(\w+)`)
})

// hidesNames reports whether a file may declare, at its top level, anything but the class that it is named after. Any Kotlin file may.
func hidesNames(file, src string) bool {
	class, isJava := strings.CutSuffix(path.Base(file), ".java")
	return !isJava || slices.ContainsFunc(topLevelType().FindAllStringSubmatch(src, -1), func(m []string) bool { return m[1] != class })
}

func scanJVM(c source.Cursor) (source.Kind, int) {
	rest := c.Rest()
	if size := source.SlashCommentSize(rest, false); size > 0 {
		return source.Comment, size
	}
	if rest[0] == '`' {
		return source.Quoted, source.DelimitedSize(rest, "`", false)
	}
	return source.Quoted, source.StringSize(rest, true)
}

func jvmFunctionAt(u *source.Unit, name int) (source.Function, bool) {
	if !u.Is(name-1, "fun def") {
		return u.BareFunction(name)
	}
	open := u.AfterTypeParameters(name)
	start := u.Seek(u.Skip(open), "{ ; = fun")
	f := source.Function{Name: name, Params: u.Inside(open), Body: u.Inside(start)}
	if u.Is(start, "=") {
		f.Body = source.Span{From: start + 1, To: u.StatementEnd(start + 1)}
	}
	return f, u.Is(open, "(") && u.Is(start, "{ =")
}

func jvmTests(u *source.Unit) []source.TestDef {
	var defs []source.TestDef
	for _, m := range u.Methods() {
		start := annotationsStart(u, m.Name)
		annotated := u.Mentions(source.Span{From: start, To: m.Name}, "Test ParameterizedTest RepeatedTest TestFactory TestTemplate")
		if annotated || strings.HasPrefix(source.Unquote(u.Text(m.Name)), "test") {
			defs = append(defs, u.TestDef(m.QualifiedName("."), source.Span{From: start, To: u.End(m.Function)}, m.Name))
		}
	}
	return defs
}

// annotationsStart goes back from a method's name over its annotations.
func annotationsStart(u *source.Unit, name int) int {
	start := name
	for i := range u.Back(name) {
		switch {
		case u.Is(i, "= def fun") && i < name-1, u.Is(i, "{ } ;"):
			return start
		case u.Is(i, "@ def"):
			start = i
		}
	}
	return start
}
