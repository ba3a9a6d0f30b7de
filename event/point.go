package event

// PointDecided says what came of the answer at an interaction point.
type PointDecided struct {
	Point    string        `json:"point"`
	Decision PointDecision `json:"decision"`
	// Text is the stage's final text as the person rewrote it.
	Text string `json:"text,omitempty"`
}

// Type implements Body.
func (*PointDecided) Type() string { return "point.decided" }

// PointDecision is what an interaction point leads to, unless it cancels the run.
type PointDecision string

// The decisions.
const (
	PointApproved PointDecision = "approved"
	// PointSkipped is an approval with nobody there to give it.
	PointSkipped PointDecision = "auto_approved"
	PointEdited  PointDecision = "edited"
	// PointUnclear is an answer that fits no option.
	PointUnclear PointDecision = "unclear"
)
