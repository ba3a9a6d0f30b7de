package provider

import (
	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/anthropic"
)

// connect makes the client of a provider that has no problem.
func (s *Set) connect(p *provider) (model.Model, error) {
	if p.kind == kindAnthropic {
		return anthropic.New(p.endpoint), nil
	}
	return nil, failure(event.FaultModel, "this build cannot speak to %s", p.name)
}
