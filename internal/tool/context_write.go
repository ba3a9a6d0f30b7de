package tool

// ContextWrite names the tool that replaces a region's content. The engine answers it.
const ContextWrite = "context_write"

var contextWriteTool = Definition{
	Name:        ContextWrite,
	Description: "Replace the whole content of a region: a named note that outlasts this conversation's older messages and that later stages see.",
	Params: []Param{
		{Name: "region", Need: Required},
		{Name: "content", Need: Required},
		{Name: "key"},
	},
	Traits:  WritesRegion | RunsWhenClosing,
	Kind:    KindThink,
	Verb:    ContextWrite,
	Caption: "region",
}
