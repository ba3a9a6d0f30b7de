package tool

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/tenon/tenon/internal/tool/show"
)

// ListDir names the tool that lists one folder.
const ListDir = "list_dir"

var listDirTool = Definition{
	Name:        ListDir,
	Description: "List one folder, by default the root.",
	Params:      []Param{{Name: "path"}},
	Traits:      ReadsFiles,
	Kind:        KindRead,
	Verb:        "List",
	Subject:     func(a Args) string { return cmp.Or(a.String("path"), ".") },
	Run:         listDir,
}

func listDir(_ context.Context, c Call) (Outcome, error) {
	return c.Reading(c.Args.String("path"), func(folder Path) (Outcome, error) {
		entries, err := folder.List()
		if err != nil {
			return Outcome{}, err
		}
		return Outcome{Text: renderEntries(entries, c.Limit, c.Mask)}, nil
	})
}

func renderEntries(entries []Entry, limit int, mask func(string) string) string {
	if len(entries) == 0 {
		return "[The folder is empty.]"
	}
	var text strings.Builder
	for i, entry := range entries {
		line := mask(describeEntry(entry)) + "\n"
		if text.Len()+len(line) > limit-footerBytes {
			fmt.Fprintf(&text, "[%d of %d entries shown. To find others, use bash with ls or find and a pattern.]", i, len(entries))
			break
		}
		text.WriteString(line)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func describeEntry(entry Entry) string {
	name := show.Name(entry.Name())
	switch mode := entry.Type(); {
	case mode.IsDir():
		return name + "/"
	case mode&fs.ModeSymlink != 0:
		return name + " -> " + show.Name(entry.Target)
	case !mode.IsRegular():
		return name + "\t" + show.SpecialKind(mode)
	}
	info, err := entry.Info()
	if err != nil {
		return name
	}
	return name + "\t" + show.ByteSize(info.Size())
}
