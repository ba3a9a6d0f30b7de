package agentcli

import (
	"cmp"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model/hosting"
	"github.com/tenon/tenon/price"
)

// meter turns a CLI's reports, which overlap each other and earlier runs, into counts that do not.
type meter struct {
	agent  Agent
	prices price.Overrides
	began  time.Time
	emit   func(event.Body)
	// private is set when the CLI sends its requests to this machine or a private network.
	private bool

	// model is the one in use, for reports that name none.
	model string
	// counted holds what has been reported, by this process or one that it resumes.
	counted []spent
	// earlierUnknown is set when what an earlier process reported is not known, so that the conversation's totals say nothing of this process.
	earlierUnknown bool
	resumed        bool
	// open is the input of the reply under way; summed adds up the totals that come in parts.
	open   spent
	summed []spent
	// replied is the input of the replies seen.
	replied []spent

	final       bool
	reportedUSD *float64
}

func (m *meter) begin(r replying) {
	if r.input.Usage.Total() > 0 {
		m.replied = addSpent(m.replied, m.named(r.input))
	}
	if r.nested {
		m.report(r.input)
		return
	}
	m.close(0)
	m.open = r.input
	m.final = false
}

// close reports the reply under way.
func (m *meter) close(output int64) {
	m.open.Usage.Output = output
	m.report(m.open)
	m.open = spent{}
}

func (m *meter) take(t totals) {
	m.close(0)
	if t.reportedUSD != nil {
		m.reportedUSD = event.AddCost(cmp.Or(m.reportedUSD, new(float64)), t.reportedUSD)
	} else if t.wholeUSD != nil && !m.resumed {
		m.reportedUSD = t.wholeUSD
	}
	if t.sinceLast {
		for _, s := range t.models {
			m.summed = addSpent(m.summed, m.named(s))
		}
		m.catchUp(m.summed)
	} else if !m.earlierUnknown {
		m.catchUp(t.models)
	}
	if !t.partial {
		m.final = t.final && (t.sinceLast || !m.earlierUnknown)
	}
}

// catchUp reports what the totals have and the counts lack. No model gets more than is missing overall,
// so the sum comes out right however the two name their models.
func (m *meter) catchUp(totals []spent) {
	totals = m.reconciled(totals)
	missing := sumOf(totals).minus(sumOf(m.counted))
	for _, gap := range totals {
		if i := slices.IndexFunc(m.counted, gap.sameModel); i >= 0 {
			gap = gap.minus(m.counted[i])
		}
		excess := gap.minus(missing)
		gap = gap.minus(excess)
		missing = missing.minus(gap)
		m.report(gap)
	}
}

// reconciled gives a model that the replies and the totals name differently, as behind a gateway, the replies' name.
func (m *meter) reconciled(totals []spent) (named []spent) {
	for _, total := range totals {
		named = append(named, m.named(total))
	}
	slices.SortStableFunc(named, func(a, b spent) int { return cmp.Compare(a.Usage.Total(), b.Usage.Total()) })
	for _, seen := range m.replied {
		covers := func(total spent) bool {
			return seen.minus(total).Usage.Total() == 0 && !slices.ContainsFunc(m.replied, total.sameModel)
		}
		if i := slices.IndexFunc(named, covers); i >= 0 && !slices.ContainsFunc(named, seen.sameModel) {
			named[i].Model = seen.Model
		}
	}
	return named
}

func (m *meter) named(s spent) spent {
	s.Model = priceName(m.agent, cmp.Or(s.Model, m.model))
	return s
}

func (m *meter) report(s spent) {
	if s.Usage.Total() == 0 {
		return
	}
	s = m.named(s)
	m.counted = addSpent(m.counted, s)
	reported := &event.UsageReported{Model: s.Model, Usage: s.Usage}
	if quote := m.prices.Resolve(s.Model, m.began); quote.Status == price.Resolved {
		rates := s.ratesAt(quote.Price)
		reported.CostUSD = new(rates.Cost(price.Tokens(s.Usage)) + rates.HourSurcharge(min(s.HourWrites, s.Usage.CacheWrite)))
		reported.Unconfirmed = quote.Unconfirmed
	} else if !m.selfHosted(s.Model) {
		rates := s.ratesAt(m.prices.Dearest(s.Model))
		reported.AssumedUSD = rates.Cost(price.Tokens(s.Usage))
	}
	m.emit(reported)
}

// ratesAt returns the rates that apply. A tier is for one request, and so never for a sum.
func (s spent) ratesAt(p price.Price) price.Rates {
	if s.single {
		return p.RatesFor(s.Usage.Prompt())
	}
	return p.Rates
}

// selfHosted reports whether "provider/model" is taken to run on the user's own machines.
// The name alone does not say so, as open models are sold too.
func (m *meter) selfHosted(name string) bool {
	provider, id, _ := strings.Cut(name, "/")
	return m.private && (provider == "ollama" || provider == "lmstudio" || hosting.HasOpenWeights(id))
}

// allPrivate reports whether there are hosts, each as HOST:PORT, and none of them is on the internet.
func allPrivate(hosts []string) bool {
	isPublic := func(hostPort string) bool {
		host, _, err := net.SplitHostPort(hostPort)
		return err != nil || !hosting.IsPrivate(host)
	}
	return len(hosts) > 0 && !slices.ContainsFunc(hosts, isPublic)
}

// priceName returns a CLI's name for a model as "provider/model". Applied to its own result, it changes nothing.
func priceName(agent Agent, model string) string {
	model, _, _ = strings.Cut(model, "[") // as in "claude-opus-5-6[1m]"
	family, _, _ := strings.Cut(model, "-")
	provider := map[string]string{"claude": "anthropic", "gpt": "openai", "gemini": "gemini"}[family]
	switch {
	case strings.Contains(model, "/"):
		return model
	case strings.Contains(model, "anthropic."):
		provider = "bedrock"
	case strings.Contains(model, "@"):
		provider = "vertex"
	}
	return cmp.Or(provider, string(agent)) + "/" + cmp.Or(model, "unknown")
}

func (s spent) sameModel(other spent) bool { return s.Model == other.Model }

// minus subtracts each count, and stops at zero.
func (s spent) minus(other spent) spent {
	u := s.Usage
	v := other.Usage
	s.Usage = event.Usage{Input: max(0, u.Input-v.Input), CacheRead: max(0, u.CacheRead-v.CacheRead), CacheWrite: max(0, u.CacheWrite-v.CacheWrite), Output: max(0, u.Output-v.Output)}
	s.HourWrites = max(0, s.HourWrites-other.HourWrites)
	return s
}

func addSpent(list []spent, s spent) []spent {
	if i := slices.IndexFunc(list, s.sameModel); i >= 0 {
		list[i].Usage = list[i].Usage.Add(s.Usage)
		list[i].HourWrites += s.HourWrites
		return list
	}
	return append(list, s)
}

func sumOf(list []spent) (sum spent) {
	for _, s := range list {
		sum.Usage = sum.Usage.Add(s.Usage)
		sum.HourWrites += s.HourWrites
	}
	return sum
}
