package forge

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"
)

// memoSize bounds each memo, so that a process that runs for weeks does not grow.
const memoSize = 2000

// memo remembers values. When it is full, it forgets the one that was used longest ago. The zero value is empty.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*memoEntry[V]
	uses    int
}

type memoEntry[V any] struct {
	value   V
	stored  time.Time
	lastUse int
}

// forever is the age limit of a value that cannot go out of date.
const forever = time.Duration(1<<63 - 1)

func (m *memo[K, V]) get(key K, maxAge time.Duration) (value V, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	entry := m.entries[key]
	if entry == nil || time.Since(entry.stored) >= maxAge {
		return value, false
	}
	m.uses++
	entry.lastUse = m.uses
	return entry.value, true
}

func (m *memo[K, V]) put(key K, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[K]*memoEntry[V]{}
	}
	m.uses++
	m.entries[key] = &memoEntry[V]{value, time.Now(), m.uses}
	if len(m.entries) <= memoSize {
		return
	}
	oldest := key
	for other, entry := range m.entries {
		if entry.lastUse < m.entries[oldest].lastUse {
			oldest = other
		}
	}
	delete(m.entries, oldest)
}

// load returns the remembered value if it is younger than maxAge, and otherwise what fetch gives.
func (m *memo[K, V]) load(key K, maxAge time.Duration, fetch func() (V, error)) (V, error) {
	if value, found := m.get(key, maxAge); found {
		return value, nil
	}
	value, err := fetch()
	if err == nil {
		m.put(key, value)
	}
	return value, err
}

// conditional is a transport that sends each GET with the ETag of its last answer. GitHub does not count
// "304 Not Modified" against the rate limit. Unlike an HTTP cache, it always asks, whatever max-age allows.
type conditional struct {
	next    http.RoundTripper
	answers memo[string, storedAnswer]
}

type storedAnswer struct {
	header http.Header
	body   []byte
}

func (t *conditional) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet {
		return t.next.RoundTrip(req)
	}
	stored, known := t.answers.get(req.URL.String(), forever)
	if known {
		req = req.Clone(req.Context())
		req.Header.Set("If-None-Match", stored.header.Get("ETag"))
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	unchanged := known && resp.StatusCode == http.StatusNotModified
	if !unchanged && !isStorable(resp) {
		return resp, nil
	}
	body, err := io.ReadAll(resp.Body)
	_ = resp.Body.Close()
	if err != nil {
		return nil, err
	}
	if unchanged {
		header := stored.header.Clone()
		maps.Copy(header, resp.Header)
		resp.StatusCode = http.StatusOK
		resp.Header = header
		body = stored.body
	} else {
		t.answers.put(req.URL.String(), storedAnswer{resp.Header.Clone(), body})
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	resp.ContentLength = int64(len(body))
	return resp, nil
}

func isStorable(resp *http.Response) bool {
	return resp.StatusCode == http.StatusOK && resp.Header.Get("ETag") != "" && strings.Contains(resp.Header.Get("Content-Type"), "json")
}
