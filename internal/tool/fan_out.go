package tool

// FanOut names the tool that splits a stage's work among workers. The engine answers it.
const FanOut = "fan_out"

var fanOutTool = Definition{
	Name:        FanOut,
	Description: "Split the work. Each item goes to a worker that sees nothing but its id and context. All work at once, in this same folder.",
	Params: []Param{
		{Name: "items", Need: Required, Schema: `{"type":"array","items":{"type":"object","properties":{"id":{"type":"string"},` +
			`"context":{"type":"object","description":"All that the worker must know","properties":{"task":{"type":"string"}}}},"required":["id","context"]}}`},
	},
	Traits: LastingResults | NoCLIEquivalent,
}
