package source

import (
	"path"
	"slices"
	"strings"
)

// Covers reports whether a test file is about a file of code: it is that file, is named after
// it, shares its Go package, or imports it. Imports are not followed further.
func Covers(testPath string, testContent []byte, codePath string) bool {
	lang := languageOf(codePath)
	if testLang := languageOf(testPath); testLang != lang && testLang != shell {
		return false
	}
	switch {
	case testPath == codePath, lang == golang && path.Dir(testPath) == path.Dir(codePath):
		return true
	case lang != golang && strings.EqualFold(subjectOf(testPath), path.Base(moduleOf(codePath))):
		return true
	}
	u, module := parse(languageOf(testPath), testContent), moduleOf(codePath)
	for i := range u.tokens {
		if u.refersTo(i, testPath, codePath, module) {
			return true
		}
	}
	return false
}

// moduleOf gives the path by which a file is imported.
func moduleOf(file string) string {
	module := strings.TrimSuffix(file, path.Ext(file))
	if languageOf(file) == golang || oneOf(path.Base(module), "__init__ index mod") {
		return path.Dir(file)
	}
	return module
}

// subjectOf gives a test file's name without the marks of a test.
func subjectOf(testPath string) string {
	name, _, _ := strings.Cut(path.Base(testPath), ".")
	for _, mark := range [...]string{"_tests", "_test", "-test", "_spec", "Tests", "Test", "Spec", "IT"} {
		name = strings.TrimSuffix(name, mark)
	}
	for _, mark := range [...]string{"test_", "test-", "Test"} {
		name = strings.TrimPrefix(name, mark)
	}
	return name
}

func (u *unit) refersTo(i int, testPath, codePath, module string) bool {
	t, name := u.tokens[i], path.Base(module)
	switch u.lang {
	case golang:
		inImports := u.is(i-1, "import") || u.is(i-2, "import") || u.is(u.parent[i]-1, "import")
		return t.kind == quoted && inImports && strings.HasSuffix(unquote(t.text), "/"+module)
	case script:
		return t.kind == quoted && (u.is(i-1, "from import") || u.is(i-2, "require import")) && resolvesTo(unquote(t.text), testPath, module)
	case python:
		return u.is(i, "from import") && (i == 0 || u.is(i-1, "; { }")) && u.importsModule(span{i, u.statementEnd(i)}, module)
	case rust:
		if oneOf(name, "lib main") {
			return path.Dir(testPath) == path.Join(path.Dir(path.Dir(codePath)), "tests")
		}
		return t.text == name && (u.is(i-1, "::") || u.is(i+1, "::") || u.is(u.parent[i]-1, "::"))
	case jvm:
		return t.text == name
	case shell:
		file := path.Base(codePath)
		return t.kind == quoted && strings.Contains(t.text, file) || strings.HasPrefix(u.src[t.start:], file)
	}
	return false
}

func resolvesTo(specifier, from, module string) bool {
	if languageOf(specifier) == script {
		specifier = strings.TrimSuffix(specifier, path.Ext(specifier))
	}
	specifier = strings.TrimSuffix(specifier, "/index")
	if strings.HasPrefix(specifier, ".") {
		return path.Join(path.Dir(from), specifier) == module
	}
	specifier = strings.TrimLeft(specifier, "@~#/")
	return strings.HasSuffix("/"+module, "/"+specifier)
}

// importsModule reports whether a Python import names the module, and no other package for it.
func (u *unit) importsModule(statement span, module string) bool {
	folders := strings.Split(module, "/")
	for i := statement.from; i < statement.to; i++ {
		if u.text(i) != folders[len(folders)-1] {
			continue
		}
		qualified := u.is(i-1, ".") && !u.is(i-2, "from .")
		if !qualified || slices.Contains(folders, u.text(i-2)) {
			return true
		}
	}
	return false
}
