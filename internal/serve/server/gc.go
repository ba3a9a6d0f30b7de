package server

import (
	"context"
	"runtime/debug"
	rtmetrics "runtime/metrics"
	"time"
)

const (
	liveHeapMetric = "/gc/heap/live:bytes"
	// usualHeadroom is the garbage that may pile up between collections, unless that is under leastGCPercent of the heap.
	usualHeadroom  = 16 << 20
	leastGCPercent = 30
)

// tuneGC keeps a large heap from doubling between collections, as Go would let it. Nearly all of a large heap is
// the history of runs that wait and make no garbage. It does nothing if GOGC is set.
func (s *Server) tuneGC(ctx context.Context) {
	if s.Host.Getenv("GOGC") != "" {
		return
	}
	live := []rtmetrics.Sample{{Name: liveHeapMetric}}
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(2 * time.Second):
		}
		rtmetrics.Read(live)
		heap := max(live[0].Value.Uint64(), usualHeadroom)
		percent := int(100 * usualHeadroom / heap)
		debug.SetGCPercent(max(percent, leastGCPercent))
	}
}
