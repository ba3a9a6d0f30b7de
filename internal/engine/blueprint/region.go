package blueprint

import "math"

// The regions that the runtime knows by name.
const (
	TaskRegion         = "task"
	ConversationRegion = "conversation"
	ToolResultsRegion  = "tool_results"
	PlanRegion         = "plan"
	StuckReportRegion  = "stuck_report"
	ErrorReportRegion  = "error_report"
)

// Kind is a region's rule for what survives a rebuild.
type Kind string

// The kinds of region.
const (
	Pinned         Kind = "pinned"
	Compacting     Kind = "compacting"
	CompactHistory Kind = "compact_history"
	SlidingWindow  Kind = "sliding_window"
	Clearable      Kind = "clearable"
	Temporary      Kind = "temporary"
)

// Region is a label that says how long entries are kept.
type Region struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	// Percent is the budget as a share of the window, above 0 and up to 100, or 0 if none is given.
	Percent   float64 `json:"percent,omitempty"`
	MaxTokens int     `json:"max_tokens,omitempty"`
	MinTokens int     `json:"min_tokens,omitempty"`
	// CompactAt is the threshold as a percentage of the budget.
	CompactAt       float64 `json:"compact_at,omitempty"`
	ThresholdTokens int     `json:"threshold_tokens,omitempty"`
	// Source is the region whose summaries a compact_history collects.
	Source string `json:"source_region,omitempty"`
	// A sliding window is trimmed to MaxItems once it holds more than MaxItems + Overflow.
	MaxItems int   `json:"max_items,omitempty"`
	Overflow int   `json:"overflow,omitempty"`
	Seed     *Seed `json:"seed,omitempty"`
	// KeepWhole keeps seed files from being cut: the first is always loaded, and later ones that do not fit are named instead.
	KeepWhole       bool   `json:"keep_whole,omitempty"`
	Required        bool   `json:"required,omitempty"`
	RequiredMessage string `json:"required_message,omitempty"`
	// Implicit marks a region that the file does not declare.
	Implicit bool `json:"implicit,omitempty"`
}

// Seed fills a region before the first request. One field is set.
type Seed struct {
	Task    bool     `json:"task,omitempty"`
	Literal string   `json:"literal,omitempty"`
	Files   []string `json:"files,omitempty"`
	// FirstOf lists paths, of which the first that exists is used. "**/NAME" stands for every file of that name.
	FirstOf []string `json:"first_of,omitempty"`
	Command string   `json:"command,omitempty"`
	// Input names a text that the caller gives.
	Input string   `json:"input,omitempty"`
	Tools []string `json:"tools,omitempty"`
	// Skills lists the project's Agent Skills.
	Skills bool `json:"skills,omitempty"`
}

const defaultRegionTokens = 5000

// Durable reports whether the region survives every transform.
func (r *Region) Durable() bool { return r.Kind == Pinned || r.Kind == CompactHistory }

// Writable reports whether a model may write to the region.
func (r *Region) Writable() bool {
	switch r.Name {
	case TaskRegion, ConversationRegion, StuckReportRegion, ErrorReportRegion:
		return false
	}
	return r.Kind != CompactHistory
}

// Budget is the region's size limit in tokens, given the model's window.
func (r *Region) Budget(window int) int {
	budget := r.MaxTokens
	switch {
	case r.Percent > 0:
		budget = share(window, r.Percent)
		if r.MaxTokens > 0 {
			budget = min(budget, r.MaxTokens)
		}
	case budget == 0:
		budget = defaultRegionTokens
	}
	return max(budget, r.MinTokens)
}

// Threshold is the size in tokens above which a compacting region is summarised.
func (r *Region) Threshold(window int) int {
	switch {
	case r.CompactAt > 0 && r.ThresholdTokens > 0:
		return min(share(r.Budget(window), r.CompactAt), r.ThresholdTokens)
	case r.CompactAt > 0:
		return share(r.Budget(window), r.CompactAt)
	case r.ThresholdTokens > 0:
		return r.ThresholdTokens
	}
	return share(r.Budget(window), 80)
}

func share(whole int, percent float64) int { return int(math.Round(float64(whole) * percent / 100)) }
