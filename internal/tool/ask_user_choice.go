package tool

// AskUserChoice names the tool that asks a person to pick an option. The engine answers it.
const AskUserChoice = "ask_user_choice"

var askUserChoiceTool = Definition{
	Name:        AskUserChoice,
	Description: "Ask the user to pick one of the options. Nobody may be there.",
	Params: []Param{
		{Name: "prompt", Need: Required},
		{Name: "options", Type: Strings, Need: Required},
	},
	Traits: AsksPerson | NoCLIEquivalent,
}
