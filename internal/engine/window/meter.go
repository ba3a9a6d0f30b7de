package window

import "github.com/tenon/tenon/event"

const (
	bytesPerToken = 4
	// imageTokens is about the most that providers charge for a picture after scaling it down.
	imageTokens = 1600
	// blockOverhead covers the ids and framing around each block.
	blockOverhead = 8
	// Below calibrationFloor, a provider's fixed preamble says more about its count than the text does.
	calibrationFloor = 4000
	maxDensity       = 3.0
)

// meter sizes the next request from estimates, corrected by the provider's last count.
type meter struct {
	estimate int
	// stale is the part that any rebuild sheds: reasoning, old instructions and replaced entries.
	stale int
	// counted is the provider's count for the part of this prefix that was estimated at countedAt.
	counted, countedAt int
	// density is real tokens per estimated token, or 0 before it is known.
	density float64
}

// Tokens estimates the size of a text.
func Tokens(text string) int { return (len(text) + bytesPerToken - 1) / bytesPerToken }

// Bytes is how much text fits in that many tokens.
func Bytes(tokens int) int { return tokens * bytesPerToken }

func blockTokens(b event.Block) int {
	n := blockOverhead + Tokens(b.Text) + len(b.Native)/bytesPerToken
	switch b.Kind {
	case event.ImageBlock:
		n += imageTokens
	case event.CallBlock:
		n += Tokens(b.Call.Name) + len(b.Call.Args)/bytesPerToken
	case event.ResultBlock:
		n += Tokens(b.Result.Text)
	}
	return n
}

// MessageTokens estimates the size of a message.
func MessageTokens(m event.Message) int {
	total := 0
	for _, b := range m.Blocks {
		total += blockTokens(b)
	}
	return total
}

func (w *Window) frameTokens() int {
	total := Tokens(w.System)
	for _, t := range w.Tools {
		total += blockOverhead + Tokens(t.Name) + Tokens(t.Description) + len(t.Schema)/bytesPerToken
	}
	return total
}

// Measure records that the current messages were answered, and the provider's count of them, or 0.
// A count far below the estimate is ignored: some servers leave cached tokens out.
func (w *Window) Measure(promptTokens int) {
	w.Answered = true
	m := &w.meter
	if promptTokens < m.estimate/3 {
		return
	}
	m.counted = promptTokens
	m.countedAt = m.estimate
	if m.estimate >= calibrationFloor {
		m.density = min(max(float64(promptTokens)/float64(m.estimate), 1), maxDensity)
	}
}

// Split gives the next request's size in two parts: what the provider has counted, and an estimate of the rest.
func (w *Window) Split() (counted, estimated int) {
	return w.meter.counted, w.meter.estimate - w.meter.countedAt
}

// Size is the best figure for the next request's tokens.
func (w *Window) Size() int {
	counted, estimated := w.Split()
	return counted + w.scale(estimated)
}

// scale turns an estimate into this model's tokens.
func (w *Window) scale(estimate int) int { return int(float64(estimate) * max(w.meter.density, 1)) }
