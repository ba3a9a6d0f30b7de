package source

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"slices"
	"unicode"
)

// maxGraphBytes bounds the text that is read in order to follow imports.
const maxGraphBytes = 64 << 20

// Importers returns the files that may run the changed ones: those themselves, the files that can load code without importing
// it, and all that import one of these, however indirectly. A file that names a changed document counts as changed.
//
// It reports false if imports cannot tell. That is so if a file of another kind changed, and if settings or a runner's harness name
// one of the files.
func (c *Catalog) Importers(tree fs.FS, changed []string) (files []string, ok bool) {
	isFollowed := func(name string) bool { return c.roleByPath(name) == Other || c.isImportable(name) }
	if slices.ContainsFunc(changed, func(name string) bool { return !isFollowed(name) }) {
		return nil, false
	}
	g, ok := c.readImportGraph(tree)
	if !ok {
		return nil, false
	}
	// Settings often name a script that starts programs, such as a build's. That matters only if it is run with the tests.
	isHarnessCode := func(name string) bool { return c.roleByPath(name) == Harness && c.languageOf(name).LoadsUnseen != nil }
	isAny := func(string) bool { return true }
	if !g.follow(g.changedSources(changed), isAny) || !g.follow(g.loaders(), isHarnessCode) {
		return nil, false
	}
	for name := range g.reached {
		if hidesNames := c.languageOf(name).HidesNames; hidesNames != nil && hidesNames(name, string(g.contents[name])) {
			return nil, false
		}
	}
	return slices.Sorted(maps.Keys(g.reached)), true
}

// follow marks the files as reached, with all their users. It gives up, and reports false, at a file that it cannot follow and
// that matters.
func (g *importGraph) follow(files []string, matters func(name string) bool) bool {
	for queue := files; len(queue) > 0; queue = queue[1:] {
		switch name := queue[0]; {
		case !g.isImportable(name):
			if matters(name) {
				return false
			}
		case !g.reached[name]:
			g.reached[name] = true
			queue = append(queue, g.usersOf(name)...)
		}
	}
	return true
}

// isImportable reports whether a file runs only as a test or when another imports it, in a language whose imports are followed.
func (c *Catalog) isImportable(name string) bool {
	role := c.roleByPath(name)
	return c.languageOf(name).LoadsUnseen != nil && (role == Code || role == Test || role == Fixture)
}

// importGraph finds the users of a file among those that have a word of its name.
type importGraph struct {
	*Catalog
	contents map[string][]byte
	// byWord lists the files in which each word occurs.
	byWord map[string][]string
	// covers caches each file's parsed imports.
	covers  map[string]func(string) bool
	reached map[string]bool
}

// readImportGraph reads the files that can use code: source and settings. It reports false if they are too large or cannot be read.
func (c *Catalog) readImportGraph(tree fs.FS) (*importGraph, bool) {
	g := &importGraph{
		Catalog: c, contents: map[string][]byte{}, byWord: map[string][]string{},
		covers: map[string]func(string) bool{}, reached: map[string]bool{},
	}
	size := 0
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !c.mayUseCode(name) {
			return err
		}
		content, err := fs.ReadFile(tree, name)
		if size += len(content); size > maxGraphBytes {
			return fs.SkipAll
		}
		if bytes.IndexByte(content, 0) < 0 {
			g.add(name, content)
		}
		return err
	})
	return g, err == nil && size <= maxGraphBytes
}

func (c *Catalog) mayUseCode(name string) bool {
	role := c.roleByPath(name)
	isData := role == Fixture && !c.languageOf(name).readable()
	return role != Other && !isData && !c.IsLockFile(name)
}

func (g *importGraph) add(name string, content []byte) {
	g.contents[name] = content
	for word := range bytes.FieldsFuncSeq(content, partsWords) {
		if files := g.byWord[string(word)]; len(files) == 0 || files[len(files)-1] != name {
			g.byWord[string(word)] = append(files, name)
		}
	}
}

func partsWords(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// mentioning lists the files that hold a text, as whole words.
func (g *importGraph) mentioning(text string) []string {
	words := bytes.FieldsFunc([]byte(text), partsWords)
	if len(words) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(g.byWord[string(words[0])]), func(name string) bool {
		return !bytes.Contains(g.contents[name], []byte(text))
	})
}

// changedSources lists the changed source files, and those that name a changed document.
func (g *importGraph) changedSources(changed []string) (files []string) {
	for _, name := range changed {
		if g.isImportable(name) {
			files = append(files, name)
		} else {
			files = append(files, slices.DeleteFunc(g.mentioning(path.Base(name)), func(user string) bool { return !g.isImportable(user) })...)
		}
	}
	return files
}

// loaders lists the files that may run code which they do not import.
func (g *importGraph) loaders() (files []string) {
	for name, content := range g.contents {
		if loadsUnseen := g.languageOf(name).LoadsUnseen; loadsUnseen != nil && loadsUnseen(string(content)) {
			files = append(files, name)
		}
	}
	return files
}

// usersOf lists the files that import a file or hold its full name. Of any other kind of file it is enough that it has the name by
// which the file is imported.
func (g *importGraph) usersOf(name string) []string {
	importName := g.ImportName(name)
	users := slices.DeleteFunc(g.mentioning(importName), func(user string) bool {
		return g.isImportable(user) && !g.imports(user, name)
	})
	if importName == path.Base(ModuleOf(name, "")) {
		return append(users, g.mentioning(path.Base(name))...)
	}
	// An index file stands for its folder. The files there use it without naming it, and a manifest names it by its own name.
	for user := range g.contents {
		isBelow := path.Dir(name) == "." || HasAnyPrefix(user, path.Dir(name)+"/")
		if isBelow && g.isImportable(user) {
			users = append(users, user)
		}
	}
	return append(users, slices.DeleteFunc(g.mentioning(path.Base(ModuleOf(name, ""))), g.isImportable)...)
}

// imports reports whether one file may import another. An alias can stand for any folder, so only the file's own name has to fit.
func (g *importGraph) imports(user, name string) bool {
	if g.covers[user] == nil {
		file := g.importer(user, g.contents[user])
		isCovered := g.coveredBy(file)
		g.covers[user] = func(name string) bool {
			isAlias := func(imported string) bool {
				return !HasAnyPrefix(imported, ".") && HasAnyPrefix(path.Base(imported)+".", g.ImportName(name)+".")
			}
			return isCovered(name) || file.Imports(isAlias)
		}
	}
	return g.covers[user](name)
}
