package tool

// EditDocument names the tool that lets a person edit a text. The engine answers it.
const EditDocument = "edit_document"

var editDocumentTool = Definition{
	Name:        EditDocument,
	Description: "Let the user edit a text, and get it back. Nobody may be there.",
	Params: []Param{
		{Name: "content", Need: Required},
		{Name: "prompt"},
	},
	Traits: AsksPerson | LastingResults | NoCLIEquivalent,
}
