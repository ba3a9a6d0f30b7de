package tool

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/tool/show"
)

// ReadFiles names the tool that returns the first page of several files.
const ReadFiles = "read_files"

var readFilesTool = Definition{
	Name:        ReadFiles,
	Description: "Read several text files at once, each under its path and with numbered lines. They share one result's room; read on with read_file.",
	Params:      []Param{{Name: "paths", Type: Strings, Need: NonEmpty}},
	Traits:      ReadsFiles | LongResults | LastingResults,
	Kind:        KindRead,
	Verb:        "Read",
	Subject:     func(a Args) string { return strings.Join(a.Strings("paths"), " ") },
	Run:         readFiles,
}

// readFiles gives each file an equal share of the space that those before it left. It fails only if none can be read.
func readFiles(ctx context.Context, c Call) (Outcome, error) {
	paths := c.Args.Strings("paths")
	out := Outcome{Failed: true, Digests: map[string]string{}}
	var text strings.Builder
	for i, path := range paths {
		header := "==> " + show.Clip(show.Name(path), maxLineWidth/10) + " <==\n"
		remaining := c.Limit - text.Len() - len(header) - footerBytes
		if i > 0 && remaining < MinLimit {
			fmt.Fprintf(&text, "[No room for the last %s, from %s on. Ask again for those.]", show.Count(len(paths)-i, "file"), show.Clip(show.Name(path), 60))
			break
		}
		share := min(remaining, max(remaining/(len(paths)-i), MinLimit))
		one, err := readFirstPage(ctx, c, path, share)
		if err != nil {
			one.Text = show.Clip("[Not read: "+err.Error()+"]", share)
		}
		if denied, ok := errors.AsType[DeniedError](err); ok {
			out.Denial = string(denied)
		}
		out.Failed = out.Failed && err != nil
		if one.Digest != "" {
			out.Digests[one.Path] = one.Digest
		}
		text.WriteString(header + one.Text + "\n")
	}
	out.Text = strings.TrimSuffix(text.String(), "\n")
	return out, nil
}

func readFirstPage(ctx context.Context, w Workspace, path string, limit int) (Outcome, error) {
	if err := notRun(ctx); err != nil {
		return Outcome{}, err
	}
	p := newPage(1, defaultPageLines, limit, w.Mask)
	return w.Reading(path, func(file Path) (Outcome, error) { return readPage(ctx, file, p) })
}
