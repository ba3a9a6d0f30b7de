package event

import "github.com/tenon/tenon/price"

// Usage counts tokens. The four figures never overlap, so their sum is the total.
type Usage struct {
	Input      int64 `json:"input"`
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
	Output     int64 `json:"output"`
}

// Add returns the sum of two counts.
func (u Usage) Add(v Usage) Usage {
	return Usage{u.Input + v.Input, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite, u.Output + v.Output}
}

// Less returns the count minus an earlier one.
func (u Usage) Less(v Usage) Usage {
	return Usage{u.Input - v.Input, u.CacheRead - v.CacheRead, u.CacheWrite - v.CacheWrite, u.Output - v.Output}
}

// Prompt is the size of the request: fresh and cached input together.
func (u Usage) Prompt() int64 { return u.Input + u.CacheRead + u.CacheWrite }

// Total is every token counted.
func (u Usage) Total() int64 { return u.Prompt() + u.Output }

// ModelInfo is what a run needs to know of a model.
type ModelInfo struct {
	// Name is "provider/model".
	Name string `json:"name"`
	// Window is how many tokens a request and its reply may hold together.
	Window    int `json:"window"`
	MaxOutput int `json:"max_output"`
	// Price is nil when it is not known.
	Price *price.Price `json:"price"`
	// AssumedPrice is what a model with no known price is budgeted at.
	AssumedPrice *price.Price `json:"assumed_price,omitempty"`
	// PricedLike names the model of its family whose price is assumed. It is empty where the dearest known rates are.
	PricedLike string `json:"priced_like,omitempty"`
	// SelfHosted is set for such a model on the user's own machine or network. It is free unless its server reports a cost.
	SelfHosted bool `json:"self_hosted,omitempty"`
}

// Stop says why a reply ended.
type Stop string

// The reasons for a reply to end.
const (
	// Finished is a whole reply, with or without tool calls.
	Finished Stop = "finished"
	// CutOff reached the output limit. None of its calls may be run.
	CutOff Stop = "cut_off"
	// Refused was declined by the model or its provider. The same request would be declined again.
	Refused Stop = "refused"
	// Garbled is unusable, such as a tool call that could not be read. Asking again may help.
	Garbled Stop = "garbled"
)

// Fault is the kind of a failed model request. It decides what happens next.
type Fault string

// The kinds of failure.
const (
	// FaultTransient passes: overload, a rate limit, a cut or stalled stream.
	FaultTransient Fault = "transient"
	// FaultUnreachable means no connection could be made. It may pass too.
	FaultUnreachable Fault = "unreachable"
	// FaultAccess is a rejected key, a forbidden request or an untrusted certificate.
	FaultAccess Fault = "access"
	// FaultQuota means credit or quota is used up.
	FaultQuota Fault = "quota"
	// FaultModel means the provider has no such model, or the model cannot use tools.
	FaultModel Fault = "model"
	// FaultOverflow means the request is longer than the model's window.
	FaultOverflow Fault = "overflow"
	// FaultOutputLimit means the request would pass with a lower limit on its reply.
	FaultOutputLimit Fault = "output_limit"
	// FaultReasoning means replayed reasoning was rejected; the request may pass without it.
	FaultReasoning Fault = "reasoning"
	// FaultRequest is any other rejection of the request.
	FaultRequest Fault = "request"
)
