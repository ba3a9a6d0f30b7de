package tool

import (
	"context"

	"github.com/tenon/tenon/internal/tool/document"
	"github.com/tenon/tenon/internal/tool/textedit"
)

// EditFile names the tool that replaces text in a file.
const EditFile = "edit_file"

var editFileTool = Definition{
	Name:        EditFile,
	Description: "Replace old_str with new_str. Copy old_str exactly, with just enough lines to occur once, or set replace_all.",
	Params: []Param{
		{Name: "path", Need: NonEmpty},
		{Name: "old_str", Need: Required},
		{Name: "new_str", Need: Required},
		{Name: "replace_all", Type: Boolean},
	},
	Traits:  WritesFiles | SubjectIsFile,
	Kind:    KindEdit,
	Verb:    "Edit",
	Subject: argument("path"),
	Run:     editFile,
}

func editFile(ctx context.Context, c Call) (Outcome, error) {
	edit := textedit.Edit{Old: c.Args.String("old_str"), New: c.Args.String("new_str"), All: c.Args.Boolean("replace_all"), Mask: c.Mask}
	return c.Writing(c.Args.String("path"), func(file Path) (Outcome, error) { return applyEdit(ctx, c, file, edit) })
}

func applyEdit(ctx context.Context, w Workspace, file Path, edit textedit.Edit) (Outcome, error) {
	doc, err := file.Load()
	if err != nil {
		return Outcome{}, err
	}
	text, summary, err := edit.Apply(doc.Text)
	if err != nil {
		return Outcome{}, err
	}
	data, err := encodeChange(file, doc, text, w.Mask)
	if err != nil {
		return Outcome{}, err
	}
	if err := file.Save(data); err != nil {
		return Outcome{}, err
	}
	out := Outcome{Text: "Edited " + file.Name() + summary + "." + syntaxNote(ctx, w, file.Name(), doc.Text, text)}
	// The model knows the new content only if it knew the old.
	if file.Seen() == document.Digest(doc.Data) {
		out.Digest = document.Digest(data)
		file.SetSeen(out.Digest)
	}
	return out, nil
}
