package tool

// AskUserText names the tool that asks a person for a text. The engine answers it.
const AskUserText = "ask_user_text"

var askUserTextTool = Definition{
	Name:        AskUserText,
	Description: "Ask the user a question and wait for the answer. Nobody may be there.",
	Params:      []Param{{Name: "prompt", Need: Required}},
	Traits:      AsksPerson | NoCLIEquivalent,
}
