package tool

// AskUserConfirm names the tool that asks a person for a yes or a no. The engine answers it.
const AskUserConfirm = "ask_user_confirm"

var askUserConfirmTool = Definition{
	Name:        AskUserConfirm,
	Description: "Ask the user a yes or no question before a step that cannot be undone. With nobody there, the answer is no.",
	Params:      []Param{{Name: "prompt", Need: Required}},
	Traits:      AsksPerson,
}
