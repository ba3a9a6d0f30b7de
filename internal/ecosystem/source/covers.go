package source

import (
	"path"
	"slices"
	"strings"
)

// Covers reports whether a test file is about one of the files of code: it is that file, is named after
// it, shares its package, or imports it. Imports are not followed further.
func (c *Catalog) Covers(testPath string, testContent []byte, codePaths ...string) bool {
	return slices.ContainsFunc(codePaths, c.coveredBy(c.importer(testPath, testContent)))
}

// Covered returns those of the files of code that a test file is about.
func (c *Catalog) Covered(testPath string, testContent []byte, codePaths []string) []string {
	isCovered := c.coveredBy(c.importer(testPath, testContent))
	return slices.DeleteFunc(slices.Clone(codePaths), func(codePath string) bool { return !isCovered(codePath) })
}

func (c *Catalog) importer(file string, content []byte) *Importer {
	return &Importer{Path: file, subject: subjectOf(file), lang: c.languageOf(file), content: content, indexNames: c.indexNames}
}

func (c *Catalog) coveredBy(test *Importer) func(codePath string) bool {
	lang := test.lang
	return func(codePath string) bool {
		switch {
		case c.languageOf(codePath) != lang && !lang.Commands:
			return false
		case test.Path == codePath:
			return true
		case lang.Covers == nil:
			return test.NamedAfter(ModuleOf(codePath, ""))
		}
		return lang.Covers(test, codePath)
	}
}

// Importer is a file that may be about others. It is read at most once for any number of them.
type Importer struct {
	Path string

	subject string
	lang    *Language
	content []byte
	imports []string
	read    bool
	// indexNames are those of all languages.
	indexNames string
}

// NamedAfter reports whether the file's name is the module's, but for the marks of a test.
func (f *Importer) NamedAfter(module string) bool {
	return strings.EqualFold(f.subject, path.Base(module))
}

// NamedAfterFile is NamedAfter for a file of code in any language.
func (f *Importer) NamedAfterFile(codePath string) bool {
	return f.NamedAfter(ModuleOf(codePath, f.indexNames))
}

// Imports reports whether something that [Language.Imports] finds in the file fits.
func (f *Importer) Imports(fits func(imported string) bool) bool {
	if !f.read {
		f.imports = f.lang.Imports(Parse(f.lang, f.content))
		slices.Sort(f.imports)
		f.imports = slices.Compact(f.imports)
		f.read = true
	}
	return slices.ContainsFunc(f.imports, fits)
}

// ModuleOf gives the path by which a file is imported. A file with one of the index names stands for its folder.
func ModuleOf(file, indexNames string) string {
	module := strings.TrimSuffix(file, path.Ext(file))
	if OneOf(path.Base(module), indexNames) {
		return path.Dir(file)
	}
	return module
}

// Words is the [Language.Imports] of a language in which a class is used without naming its file.
func (u *Unit) Words() []string {
	var words []string
	for _, t := range u.Tokens {
		if t.Kind == Word {
			words = append(words, t.Text)
		}
	}
	return words
}

// CoversByClassName is the [Language.Covers] of a language in which each file is named after its class.
func CoversByClassName(test *Importer, codePath string) bool {
	class := path.Base(ModuleOf(codePath, ""))
	return test.NamedAfter(class) || test.Imports(func(word string) bool { return word == class })
}

// subjectOf gives a test file's name without the marks of a test.
func subjectOf(testPath string) string {
	name, _, _ := strings.Cut(path.Base(testPath), ".")
	for _, mark := range [...]string{"_unittest", "_tests", "_test", "-test", "_spec", "Tests", "Test", "Spec", "IT"} {
		name = strings.TrimSuffix(name, mark)
	}
	for _, mark := range [...]string{"test_", "test-", "spec_", "Test"} {
		name = strings.TrimPrefix(name, mark)
	}
	return name
}

// ImportName returns the last part of the name by which other files import this one.
func (c *Catalog) ImportName(file string) string { return path.Base(ModuleOf(file, c.indexNames)) }
