package provider

import (
	"context"
	"errors"
	"regexp"
	"sync"

	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

// adapter meets the quirks of a provider's models: those that a name shows, and those that the server
// has revealed. A refusal that reveals one costs nothing, so the request is sent again at once, and counts as the same attempt.
type adapter struct {
	mu      sync.Mutex
	learned map[string]model.Quirks
	// refusedEfforts keeps NoEffort apart, since a model that refuses one level may take another.
	refusedEfforts map[modelEffort]bool
}

type modelEffort struct{ model, effort string }

func newAdapter() *adapter {
	return &adapter{learned: map[string]model.Quirks{}, refusedEfforts: map[modelEffort]bool{}}
}

// reply makes one attempt at the request through the client.
func (a *adapter) reply(ctx context.Context, client model.Model, req model.Request) (model.Reply, error) {
	req.Quirks = quirksByName(wire.ModelID(req.Model)) | a.recall(req)
	for {
		reply, err := client.Reply(ctx, reshape(req))
		fault, failed := errors.AsType[*model.Error](err)
		if !failed || fault.Quirk == 0 || fault.Usage != nil {
			a.remember(req)
			return undoReshaping(reply, req), err
		}
		if req.Quirks.Has(fault.Quirk) {
			return reply, err // the change did not help, so it is not remembered
		}
		req.Quirks |= fault.Quirk
	}
}

func (a *adapter) recall(req model.Request) model.Quirks {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.refusedEfforts[modelEffort{req.Model, req.Effort}] {
		return a.learned[req.Model] | model.NoEffort
	}
	return a.learned[req.Model]
}

func (a *adapter) remember(req model.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.learned[req.Model] |= req.Quirks &^ model.NoEffort
	if req.Quirks.Has(model.NoEffort) {
		a.refusedEfforts[modelEffort{req.Model, req.Effort}] = true
	}
}

// reshape meets the quirks that are the same in every protocol. The clients meet the rest.
func reshape(req model.Request) model.Request {
	if req.Quirks.Has(model.NoEffort) {
		req.Effort = ""
	}
	if req.Quirks.Has(model.NoCacheHints) {
		req.CacheKey = ""
	}
	if req.Quirks.Has(model.NoImages) {
		req.Messages = wire.WithoutToolImages(req.Messages)
	}
	if req.Quirks.Has(model.StrictTurns) {
		req.Messages = wire.Alternating(req.Messages, req.Model)
	}
	return req
}

// undoReshaping makes the reply to a reshaped request fit the conversation as it really is.
func undoReshaping(reply model.Reply, req model.Request) model.Reply {
	if !req.Quirks.Has(model.StrictTurns) {
		return reply
	}
	wire.AssignIDs(reply.Message, req.Messages)
	if wire.CopiesBridge(reply.Message) {
		reply.Message.Blocks = nil // as an empty reply it is asked for again, and does not pass for a final answer
	}
	return reply
}

func quirksByName(id string) model.Quirks {
	switch {
	case mistralFamily().MatchString(id):
		return model.StrictTurns
	case ownNamesOfThinkers().MatchString(id):
		return model.AllReasoning
	}
	return 0
}

var mistralFamily = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(mis|minis|magis|devs|codes|mix|pix)tral`)
})

// ownNamesOfThinkers matches models as DeepSeek's and Moonshot's own APIs name them.
var ownNamesOfThinkers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(deepseek|kimi)-`) })
