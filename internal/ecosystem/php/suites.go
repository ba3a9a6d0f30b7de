package php

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

// testSuites is where PHPUnit's configuration says the tests are.
type testSuites struct {
	// dir is the configuration's folder, from which its paths start.
	dir    string
	Suites []struct {
		Directories []struct {
			Path   string `xml:",chardata"`
			Suffix string `xml:"suffix,attr"`
		} `xml:"directory"`
		Files    []string `xml:"file"`
		Excluded []string `xml:"exclude"`
	} `xml:"testsuites>testsuite"`
}

// readTestSuites reads the configuration that PHPUnit takes in dir. It may be named, as a file or a folder.
func readTestSuites(tree fs.FS, dir, named string) testSuites {
	for _, name := range append([]string{""}, phpunitFiles...) {
		if file := path.Join(dir, named, name); runner.IsFile(tree, file) {
			suites := testSuites{dir: path.Dir(file)}
			_ = runner.NewXMLDecoder(strings.NewReader(runner.ReadText(tree, file))).Decode(&suites) // PHPUnit reports a broken one
			return suites
		}
	}
	return testSuites{}
}

func (s testSuites) resolve(name string) string { return path.Join(s.dir, strings.TrimSpace(name)) }

func (s testSuites) folders() []string {
	var folders []string
	for _, suite := range s.Suites {
		for _, directory := range suite.Directories {
			folders = append(folders, s.resolve(directory.Path))
		}
	}
	return folders
}

// files lists the test files, from the top of the tree.
func (s testSuites) files(tree fs.FS) []string {
	var files []string
	for _, suite := range s.Suites {
		for _, file := range suite.Files {
			files = append(files, s.resolve(file))
		}
		for _, directory := range suite.Directories {
			for _, file := range filesEndingIn(tree, s.resolve(directory.Path), cmp.Or(directory.Suffix, "Test.php")) {
				if !slices.ContainsFunc(suite.Excluded, func(name string) bool { return paths.Within(s.resolve(name), file) }) {
					files = append(files, file)
				}
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func filesEndingIn(tree fs.FS, folderPattern, suffix string) []string {
	var files []string
	folders, _ := fs.Glob(tree, folderPattern)
	for _, folder := range folders {
		_ = fs.WalkDir(tree, folder, func(name string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(name, suffix) {
				files = append(files, name)
			}
			return err
		})
	}
	return files
}
