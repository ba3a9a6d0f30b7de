package tool

// ContextAppend names the tool that adds an entry to a region. The engine answers it.
const ContextAppend = "context_append"

var contextAppendTool = Definition{
	Name:        ContextAppend,
	Description: "Add an entry to a region: a named note that outlasts this conversation's older messages and that later stages see.",
	Params: []Param{
		{Name: "region", Need: Required},
		{Name: "content", Need: Required},
		{Name: "key"},
	},
	Traits:  WritesRegion | RunsWhenClosing,
	Kind:    KindThink,
	Verb:    ContextAppend,
	Caption: "region",
}
