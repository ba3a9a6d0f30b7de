package run

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/sandbox/secret"
)

// leastRealKey is longer than the placeholders that local servers are given, which a model may rightly write in code.
const leastRealKey = 20

// describe looks up a model's limits and price.
func (r *Run) describe(ctx context.Context, job engine.Job, d engine.Describe) error {
	info, err := r.options.Providers.Describe(ctx, d.Model, time.Now())
	switch {
	case ctx.Err() != nil:
		return nil //nolint:nilerr // the run is halted, and ends at the driver's next step
	case err != nil:
		return r.recordModelFailure(job, d.Model, d.Purpose, err)
	}
	info.Name = d.Model
	return r.record(event.Wrap(job.Items, &event.ModelDescribed{Model: info}))
}

func (r *Run) callModel(ctx context.Context, request model.Request) error {
	request.Progress = r.options.Progress
	request.Memo = &r.sent
	r.beginBaseline(ctx)
	var reply model.Reply
	var failure error
	if err := r.awaitIdle(func() { reply, failure = r.options.Providers.Reply(ctx, request) }); err != nil {
		return err
	}
	return r.recordReply(ctx, r.ownJob(), request.Model, reply, failure)
}

// recordReply records how a request ended. One that the run's halt cut off is left open, and counts as lost.
func (r *Run) recordReply(ctx context.Context, job engine.Job, name string, reply model.Reply, failure error) error {
	switch {
	case failure == nil:
		r.maskReply(reply.Message)
		return r.record(event.Wrap(job.Items, job.Worker.Replied(reply)))
	case ctx.Err() != nil:
		return nil //nolint:nilerr // the run is halted, and ends at the driver's next step
	}
	return r.recordModelFailure(job, name, job.Worker.Purpose(), failure)
}

func (r *Run) recordModelFailure(job engine.Job, name string, purpose event.Purpose, err error) error {
	failure := job.Worker.Failed(name, purpose, err)
	failure.Error = r.mask(failure.Error)
	return r.record(event.Wrap(job.Items, failure))
}

// maskReply keeps a key that the model has somehow learned out of the journal. In a call's arguments it masks
// only the providers' keys, as those arguments may be the content of a file.
func (r *Run) maskReply(m event.Message) {
	realKeys := slices.DeleteFunc(r.options.Providers.Secrets(), func(key string) bool { return len(key) < leastRealKey })
	keys := secret.NewMasker(realKeys...)
	for i, block := range m.Blocks {
		switch block.Kind {
		case event.TextBlock:
			m.Blocks[i].Text = r.mask(block.Text)
		case event.CallBlock:
			r.site.NoteWritten(string(block.Call.Args))
			if masked := []byte(keys.Mask(string(block.Call.Args))); json.Valid(masked) {
				block.Call.Args = masked
			}
		}
	}
}
