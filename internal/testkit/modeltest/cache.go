package modeltest

import (
	"maps"
	"slices"
	"time"
)

const (
	shortLifetime = 5 * time.Minute
	longLifetime  = time.Hour
	// lookBack is how many blocks before a marker are searched for an earlier entry.
	lookBack = 20
)

// cachePolicy says how a provider caches one request. The zero value caches nothing.
type cachePolicy struct {
	// scope holds all that must be equal, besides the prefix, for an entry to be found.
	scope string
	// minimum is the shortest prefix that is cached, in tokens.
	minimum int
	// atMarkers caches only where the request asks. Otherwise every prefix is kept for lifetime.
	atMarkers bool
	lifetime  time.Duration
	// step, if set, rounds reads down to a multiple of it.
	step        int
	billsWrites bool
}

// cacheUse counts the tokens of one prompt that were read from and written to the cache.
type cacheUse struct {
	read, written int
	// writtenLong is the part of written that lasts an hour.
	writtenLong int
}

type cacheKey struct {
	scope string
	hash  digest
}

type cacheEntry struct {
	lifetime time.Duration
	expires  time.Time
}

// promptCache remembers the prefixes of earlier prompts.
type promptCache struct {
	entries map[cacheKey]cacheEntry
	// sweepAt is the size at which expired entries are next removed.
	sweepAt int
}

func (c *promptCache) use(p *prompt, policy cachePolicy, now time.Time) cacheUse {
	if c.entries == nil {
		c.entries = map[cacheKey]cacheEntry{}
	}
	if len(c.entries) > c.sweepAt {
		maps.DeleteFunc(c.entries, func(_ cacheKey, e cacheEntry) bool { return !now.Before(e.expires) })
		c.sweepAt = 2 * len(c.entries)
	}
	switch {
	case policy.atMarkers:
		return c.useMarkers(p, policy, now)
	case policy.lifetime > 0:
		return c.useEveryPrefix(p, policy, now)
	}
	return cacheUse{}
}

func (c *promptCache) useMarkers(p *prompt, policy cachePolicy, now time.Time) cacheUse {
	var use cacheUse
	for i, at := range p.prefixes {
		if at.marker == 0 {
			continue
		}
		for _, earlier := range slices.Backward(p.prefixes[max(0, i-lookBack) : i+1]) {
			if c.renew(cacheKey{policy.scope, earlier.hash}, now) {
				use.read = max(use.read, p.tokensIn(earlier.size))
				break
			}
		}
	}
	for _, at := range p.prefixes {
		tokens := p.tokensIn(at.size)
		if at.marker == 0 || tokens < policy.minimum {
			continue
		}
		key := cacheKey{policy.scope, at.hash}
		alive := c.renew(key, now)
		if !alive {
			c.entries[key] = cacheEntry{at.marker, now.Add(at.marker)}
		}
		use.written = max(0, tokens-use.read)
		if at.marker == longLifetime {
			use.writtenLong = use.written
		}
	}
	return use
}

func (c *promptCache) useEveryPrefix(p *prompt, policy cachePolicy, now time.Time) cacheUse {
	var use cacheUse
	for _, at := range p.prefixes {
		tokens := p.tokensIn(at.size)
		if tokens < policy.minimum {
			continue
		}
		key := cacheKey{policy.scope, at.hash}
		alive := c.renew(key, now)
		if alive {
			use.read = tokens
		} else {
			c.entries[key] = cacheEntry{policy.lifetime, now.Add(policy.lifetime)}
		}
	}
	if policy.step > 0 {
		use.read -= use.read % policy.step
	}
	if policy.billsWrites && p.tokens() >= policy.minimum {
		use.written = p.tokens() - use.read
	}
	return use
}

// renew reports whether the entry is alive, and if so starts its lifetime again.
func (c *promptCache) renew(key cacheKey, now time.Time) bool {
	e, ok := c.entries[key]
	if !ok || !now.Before(e.expires) {
		return false
	}
	c.entries[key] = cacheEntry{e.lifetime, now.Add(e.lifetime)}
	return true
}

// loadedModel is the model in Ollama's memory, with the one prompt that it last read.
type loadedModel struct {
	name     string
	window   int
	prefixes []prefix
}

// use loads the request's model, which starts afresh when its name or window changes.
func (m *loadedModel) use(x *exchange) cacheUse {
	var use cacheUse
	name := taggedName(x.Model)
	if m.name == name && m.window == x.window {
		for i, at := range x.prompt.prefixes[:min(len(m.prefixes), len(x.prompt.prefixes))] {
			if at.hash == m.prefixes[i].hash {
				use.read = x.prompt.tokensIn(at.size)
			}
		}
	}
	*m = loadedModel{name, x.window, x.prompt.prefixes}
	return use
}
