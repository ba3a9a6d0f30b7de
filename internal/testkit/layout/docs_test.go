package layout

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// page is what links need to know of a Markdown file.
type page struct {
	links, anchors []string
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)

func readPage(t *testing.T, name string) page {
	t.Helper()
	source, err := os.ReadFile(path.Join(root, name))
	if err != nil {
		t.Fatal(err)
	}
	var p page
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // this function returns no error
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			p.addAnchor(string(node.Lines().Value(source)))
		}
		return ast.WalkContinue, nil
	})
	return p
}

// addAnchor names a heading as GitHub does: in lower case, without punctuation, and with a number if it is a repeat.
func (p *page) addAnchor(heading string) {
	first := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := first
	for repeat := 1; slices.Contains(p.anchors, anchor); repeat++ {
		anchor = fmt.Sprintf("%s-%d", first, repeat)
	}
	p.anchors = append(p.anchors, anchor)
}

// readPages returns the repository's Markdown files by path. It passes over hidden folders and build output.
func readPages(t *testing.T) map[string]page {
	t.Helper()
	pages := map[string]page{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		built := name == "build" || name == "dist" || entry.Name() == "node_modules"
		if entry.IsDir() && (hidden || built) {
			return fs.SkipDir
		}
		if path.Ext(name) == ".md" {
			pages[name] = readPage(t, name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

// follow returns the path that a relative link leads to, and its anchor. The path is empty for any other link.
func follow(t *testing.T, from, link string) (target, anchor string) {
	t.Helper()
	address, err := url.Parse(link)
	switch {
	case err != nil:
		t.Errorf("%s: %v", from, err)
		return "", ""
	case address.IsAbs():
		return "", ""
	case address.Path == "":
		return from, address.Fragment
	}
	return path.Join(path.Dir(from), address.Path), address.Fragment
}

func TestEveryRelativeLinkResolves(t *testing.T) {
	pages := readPages(t)
	for name, p := range pages {
		for _, link := range p.links {
			target, anchor := follow(t, name, link)
			if target == "" {
				continue
			}
			if _, err := fs.Stat(os.DirFS(root), target); err != nil {
				t.Errorf("%s links to %s, and there is no %s", name, link, target)
			} else if anchor != "" && !slices.Contains(pages[target].anchors, anchor) {
				t.Errorf("%s links to %s, and %s has no such heading", name, link, target)
			}
		}
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	pages := readPages(t)
	linked := map[string]bool{}
	for _, link := range pages["README.md"].links {
		target, _ := follow(t, "README.md", link)
		linked[target] = true
	}
	if len(linked) == 0 {
		t.Fatal("no link was found in README.md")
	}
	for name := range pages {
		if isIn("docs", name) && !linked[name] {
			t.Errorf("README.md does not link to %s; add it to the tables there", name)
		}
	}
}

func TestTheReadingPathStaysShort(t *testing.T) {
	const limit = 4500
	readingPath := []string{"README.md", "docs/concepts.md", "docs/architecture.md"}
	words := 0
	for _, name := range readingPath {
		content, err := os.ReadFile(path.Join(root, name))
		if err != nil {
			t.Fatal(err)
		}
		words += len(strings.Fields(string(content)))
	}
	if words > limit {
		t.Errorf("%v have %d words, over the limit of %d; move detail to docs/guides or docs/reference", readingPath, words, limit)
	}
}
