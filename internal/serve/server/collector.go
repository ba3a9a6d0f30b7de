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
	leastGCPercent = 15
)

// tuneCollector keeps a large heap from doubling between collections, as Go would let it. Nearly all of it is then
// the history of runs that wait and make no garbage. GOGC overrides it.
func (s *Server) tuneCollector(ctx context.Context) {
	live := []rtmetrics.Sample{{Name: liveHeapMetric}}
	for s.Host.Getenv("GOGC") == "" {
		select {
		case <-ctx.Done():
			return
		case <-time.After(2 * time.Second):
		}
		rtmetrics.Read(live)
		debug.SetGCPercent(max(int(100*usualHeadroom/max(live[0].Value.Uint64(), usualHeadroom)), leastGCPercent))
	}
}
