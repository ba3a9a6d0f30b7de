package tool

import (
	"context"
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/tool/show"
)

// Search names the tool that finds lines by a regular expression.
const Search = "search"

var searchTool = Definition{
	Name:        Search,
	Description: "Find lines by an RE2 pattern; (?i) ignores case. Skips files that git ignores.",
	Params: []Param{
		{Name: "pattern", Need: NonEmpty},
		{Name: "path", Description: "File or folder"},
		{Name: "glob", Description: "Such as *.go or src/**/*.ts"},
		{Name: "context", Type: Integer, Description: "Lines around each match"},
	},
	Traits:  ReadsFiles,
	Kind:    KindSearch,
	Verb:    "Search for",
	Subject: argument("pattern"),
	Run:     search,
}

func search(ctx context.Context, c Call) (Outcome, error) {
	glob := c.Args.String("glob")
	return c.Reading(c.Args.String("path"), func(scope Path) (Outcome, error) {
		found, err := scope.Search(ctx, c.Args.String("pattern"), glob, c.Limit)
		if err != nil {
			return Outcome{}, err
		}
		if found.Searched == 0 && glob != "" {
			return Outcome{Text: fmt.Sprintf("No file matches the glob %s. Files that git ignores are searched only when path names them or their folder.", glob)}, nil
		}
		if around := min(c.Args.Integer("context"), maxContext); around > 0 {
			addContext(ctx, c, found.Files, around)
		}
		return Outcome{Text: renderMatches(found, c.Limit)}, nil
	})
}

func renderMatches(r Matches, limit int) string {
	var text strings.Builder
	shown := 0
	total := 0
	firstCut := -1
	for i, f := range r.Files {
		total += f.Count
		for n := 0; n < f.Count && firstCut < 0; n++ {
			if n >= len(f.Rows) || text.Len()+len(f.Rows[n]) > limit-2*footerBytes {
				firstCut = i
				break
			}
			text.WriteString(f.Rows[n])
			shown++
		}
	}
	switch {
	case total == 0:
		fmt.Fprintf(&text, "No matches in %s.\n", show.Count(r.Searched, "file"))
	case firstCut >= 0:
		fmt.Fprintf(&text, "[%d of %s in %s shown. The rest are in %s. Narrow the pattern, path or glob.]\n",
			shown, show.Count(total, "matching line"), show.Count(len(r.Files), "file"), nameFiles(r.Files[firstCut:]))
	}
	if r.Unreadable > 0 {
		fmt.Fprintf(&text, "[%s could not be read.]", show.Count(r.Unreadable, "file"))
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// nameFiles lists as many files as fit in a footer.
func nameFiles(files []FileMatches) string {
	var names []string
	size := 0
	for i, f := range files {
		size += len(f.Path) + len(", ")
		if size > footerBytes {
			names = append(names, show.Count(len(files)-i, "other file"))
			break
		}
		names = append(names, show.Name(f.Path))
	}
	return strings.Join(names, ", ")
}
