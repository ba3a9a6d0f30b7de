package tool

// FileDecision names the tool that puts a choice to the project's owner. The engine answers it.
const FileDecision = "file_decision"

var fileDecisionTool = Definition{
	Name:        FileDecision,
	Description: "Put a choice to the project's owner, where it is theirs to make and a wrong guess would be costly. They see only what you write here.",
	Params: []Param{
		{Name: "question", Need: Required},
		{Name: "context", Need: Required},
		{Name: "options", Need: Required, Schema: `{"type":"array","items":{"type":"object","properties":{` +
			`"name":{"type":"string"},"consequence":{"type":"string"}},"required":["name","consequence"]}}`},
		{Name: "recommendation", Need: Required, Description: "An option's name"},
		{Name: "reason", Need: Required},
		{Name: "undo", Need: Required, Description: "How to take the recommendation back"},
	},
	Traits: Concludes,
}
