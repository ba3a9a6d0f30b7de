package tool

// Plan names the tool that gives a planner's tasks. The engine answers it.
const Plan = "plan"

var planTool = Definition{
	Name:        Plan,
	Description: "Give the plan. This ends the planning, unless the plan is sent back.",
	Params: []Param{
		{Name: "tasks", Need: Required, Schema: `{"type":"array","items":{"type":"object","properties":{` +
			`"id":{"type":"string","description":"Short, such as cart-1"},"title":{"type":"string"},"spec":{"type":"string"},` +
			`"paths":{"type":"array","items":{"type":"string"},"description":"Files and folders from the workspace root; no globs"},` +
			`"needs":{"type":"array","items":{"type":"string"}},"kind":{"type":"string","enum":["code","refactor","docs","tutorial"]},` +
			`"concern":{"type":"string","description":"Only if the task, or its place in the order, is risky: why. The owner reads it"}},` +
			`"required":["id","title","spec","paths"]}}`},
	},
	Traits: Concludes,
	Kind:   KindThink,
	Verb:   Plan,
}
