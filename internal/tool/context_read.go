package tool

// ContextRead names the tool that returns a region's content. The engine answers it.
const ContextRead = "context_read"

var contextReadTool = Definition{
	Name:        ContextRead,
	Description: "Get what a region holds now.",
	Params: []Param{
		{Name: "region", Need: Required},
		{Name: "key"},
	},
	Traits:  LongResults,
	Kind:    KindThink,
	Verb:    ContextRead,
	Caption: "region",
}
