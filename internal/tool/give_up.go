package tool

// GiveUp names the tool that fails a run whose task cannot be done honestly. The engine answers it.
const GiveUp = "give_up"

var giveUpTool = Definition{
	Name:        GiveUp,
	Description: "End the run as failed, because the task cannot be done honestly: it contradicts itself or its tests, or needs something you cannot get. Always better than faking a result.",
	Params: []Param{
		{Name: "reason", Need: Required, Description: "What blocks the task"},
		{Name: "cure", Description: "Only if the machine is at fault, such as for a missing program: what the user must do before the run is resumed"},
	},
	Traits: Concludes,
}
