package tool

// Verdict names the tool that ends a review. The engine answers it.
const Verdict = "verdict"

var verdictTool = Definition{
	Name:        Verdict,
	Description: "Give your judgment of the change. This ends the review.",
	Params: []Param{
		{Name: "verdict", Need: Required, Schema: `{"type":"string","enum":["approve","request_changes","block"],` +
			`"description":"block: no revision can help, or the change is harmful"}`},
		{Name: "summary", Need: Required},
		{Name: "findings", Schema: `{"type":"array","items":{"type":"object","properties":{` +
			`"severity":{"type":"string","enum":["P0","P1","P2","P3"],"description":"P0 harmful or a cheat, P1 wrong or missing, P2 should improve, P3 minor"},` +
			`"note":{"type":"string"},"file":{"type":"string"},"line":{"type":"integer"}},"required":["severity","note"]}}`},
		{Name: "accept", Schema: `{"type":"array","description":"The proof's findings that the task really asks for","items":{"type":"object","properties":{` +
			`"id":{"type":"string"},"reason":{"type":"string"}},"required":["id","reason"]}}`},
	},
	Traits:  Concludes | RunsWhenClosing,
	Kind:    KindThink,
	Verb:    Verdict,
	Caption: "verdict",
}
