package forgetest

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Fault replaces the answer to one request.
type Fault struct {
	// On is a part of the request's "METHOD /path". Empty matches any.
	On string
	// Status 0 drops the connection.
	Status  int
	Message string
	Header  map[string]string
	// After lets the request take effect first.
	After bool

	resetIn time.Duration
}

// PrimaryLimit says that the token's quota is spent until reset from then.
func PrimaryLimit(reset time.Duration) Fault {
	return Fault{Status: http.StatusForbidden, Message: "API rate limit exceeded for user ID 1.", resetIn: max(reset, 1)}
}

// SecondaryLimit asks for a pause of so many seconds, or at 0 does not say how long.
func SecondaryLimit(seconds int) Fault {
	f := Fault{Status: http.StatusForbidden, Message: "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."}
	if seconds > 0 {
		f.Header = map[string]string{"Retry-After": strconv.Itoa(seconds)}
	}
	return f
}

// Inject queues faults. Each is used once, by the first request that it matches.
func (s *Server) Inject(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, faults...)
}

func (s *Server) takeFault(request string) (Fault, bool) {
	i := slices.IndexFunc(s.faults, func(f Fault) bool { return strings.Contains(request, f.On) })
	if i < 0 {
		return Fault{}, false
	}
	f := s.faults[i]
	s.faults = slices.Delete(s.faults, i, i+1)
	return f, true
}

func (f Fault) reply() reply {
	answer := refuse(f.Status, cmp.Or(f.Message, http.StatusText(f.Status)))
	answer.header = f.Header
	answer.injected = true
	if f.resetIn > 0 {
		now := time.Now().UTC()
		answer.header = map[string]string{
			"Date": now.Format(http.TimeFormat), "X-RateLimit-Remaining": "0",
			"X-RateLimit-Reset": strconv.FormatInt(now.Add(f.resetIn).Unix(), 10),
		}
	}
	return answer
}
