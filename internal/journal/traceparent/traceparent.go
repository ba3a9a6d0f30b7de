// Package traceparent reads W3C trace contexts, and names the spans that other runs and processes hang from.
//
// Those names are computed, not drawn, so that a lane on another machine, or a run that is resumed a day later, joins
// the same trace with nothing stored but its parent's context.
package traceparent

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
)

var form = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$`) })

// Valid returns a header of version 00, and "" for any other text.
func Valid(header string) string {
	if header = strings.TrimSpace(header); header == "" || !form().MatchString(header) {
		return ""
	}
	if parts := strings.Split(header, "-"); strings.Trim(parts[1], "0") == "" || strings.Trim(parts[2], "0") == "" {
		return ""
	}
	return header
}

// Of is the context of the span that covers a run or a loop from the event seq on, under a valid parent or none.
func Of(parent, id string, began time.Time, seq int64) string {
	name := fmt.Sprint(id, " ", began.UnixNano())
	trace := sha256.Sum256([]byte(name))
	span := sha256.Sum256(fmt.Append(nil, name, " ", seq))
	if parts := strings.Split(parent, "-"); len(parts) == 4 {
		return fmt.Sprintf("00-%s-%x-%s", parts[1], span[:8], parts[3])
	}
	return fmt.Sprintf("00-%x-%x-01", trace[:16], span[:8])
}
