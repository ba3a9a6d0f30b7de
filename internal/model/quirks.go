package model

// Quirks is a set of demands that some servers make and others would be worse off for. A server's refusal
// reveals one, and package provider then meets it for that model.
type Quirks uint

// The quirks that tenon can meet.
const (
	// StrictTurns wants the user and the assistant to take turns, and call ids of nine letters and digits.
	StrictTurns Quirks = 1 << iota
	// NoEffort refuses the field for the effort.
	NoEffort
	// NoImages refuses images.
	NoImages
	// NoReasoning refuses the fields that carry reasoning back.
	NoReasoning
	// AllReasoning wants reasoning_content with every turn of the assistant, even an empty one.
	AllReasoning
	// NoCacheHints refuses the fields that steer a prompt cache.
	NoCacheHints
	// NoStreamOptions refuses the field that asks Chat Completions for the usage.
	NoStreamOptions
	// ResponsesOnly serves the model's tools through the Responses API alone.
	ResponsesOnly
)

// Has reports whether the set holds all of these.
func (q Quirks) Has(these Quirks) bool { return q&these == these }
