package toolbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/tenon/tenon/internal/tool/textedit"
)

// minNameSimilarity keeps unrelated names that share only an extension from being suggested.
const minNameSimilarity = 0.65

// suggestName returns a sentence that offers the existing path most like p, or "".
func (p place) suggestName() string {
	found := "."
	for part := range strings.SplitSeq(filepath.ToSlash(p.real), "/") {
		if _, err := p.root.Lstat(filepath.Join(found, part)); err != nil {
			part = closestName(p.root, found, part)
			if part == "" {
				return ""
			}
		}
		found = filepath.Join(found, part)
	}
	if p.isOutside() {
		found = filepath.Join(cmp.Or(p.shownAt, p.top), found)
	}
	// Quoting spells out a character that only looks like a space.
	return fmt.Sprintf(" Did you mean %q?", filepath.ToSlash(found))
}

func closestName(root *os.Root, dir, wanted string) string {
	entries, _ := readDir(root, dir)
	wanted = plainName(wanted)
	best := ""
	bestScore := minNameSimilarity
	for _, entry := range entries {
		if score := textedit.Similarity(wanted, plainName(entry.Name())); score > bestScore {
			best = entry.Name()
			bestScore = score
		}
	}
	return best
}

// plainName removes the differences that are hard to see: case, accents, odd spaces and invisible characters.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Mn, unicode.Cf) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(name))
}
