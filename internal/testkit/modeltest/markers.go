package modeltest

import (
	"cmp"
	"slices"
	"strings"
)

const maxMarkers = 4

// readMarker notes the cache marker, if any, of the block that was just added.
func (x *exchange) readMarker(block *node) {
	marker := block.get("cache_control")
	if marker == nil {
		return
	}
	ttl := cmp.Or(marker.str("ttl"), "5m")
	if marker.str("type") != "ephemeral" || !oneOf(ttl, "5m 1h") {
		x.refuse(15, "cache_control: type should be 'ephemeral', and ttl '5m' or '1h'")
	}
	lifetime := shortLifetime
	if ttl == "1h" {
		lifetime = longLifetime
	}
	x.prompt.mark(lifetime)
	x.markers = append(x.markers, lifetime)
}

// cacheAtMarkers caches the finished prompt as Claude does. A marker at the top
// of the request goes on the last block. A change in any of the settings loses the cache.
func (x *exchange) cacheAtMarkers(settings ...string) {
	if x.prompt.last().marker == 0 {
		x.readMarker(x.body)
	}
	if len(x.markers) > maxMarkers {
		x.refuse(15, "A maximum of %d blocks with cache_control may be provided. Found %d.", maxMarkers, len(x.markers))
	}
	if i := slices.Index(x.markers, shortLifetime); i >= 0 && slices.Contains(x.markers[i:], longLifetime) {
		x.refuse(15, "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block.")
	}
	x.caching = cachePolicy{scope: x.Model + "\n" + strings.Join(settings, "\n"), minimum: x.model.minCachedPrefix(), atMarkers: true}
}
