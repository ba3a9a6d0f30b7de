package forge

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/lazy"
)

var (
	runnerTrouble = lazy.Regexp(`(?i)runner has received a shutdown signal|lost communication with the server|` +
		`was not acquired by runner|no space left on device|failed to download action|the check has no log\.|` +
		`process completed with exit code (137|143)\b`)
	networkTrouble = lazy.Regexp(`(?i)\b(ECONNRESET|ETIMEDOUT|EAI_AGAIN|ENOTFOUND|ESOCKETTIMEDOUT)\b|socket hang up|` +
		`connection (reset|timed out)|TLS handshake timeout|i/o timeout|could not resolve host|temporary failure (in name resolution|resolving)|` +
		`network is unreachable|read timed out|remote end hung up|early EOF|RPC failed|spurious network error|hash sum mismatch|` +
		`50[234]:? \(?(bad gateway|service (temporarily )?unavailable|gateway time-?out)|429:? \(?too many requests|toomanyrequests|rate limit exceeded|` +
		`(returned error|HTTP (error|response|status)|status code):? (429|50[0234])\b|stream error: stream ID`)
	// verdict matches a failed assertion or compilation.
	verdict = lazy.Regexp(`(?i)\bassert(ion)?(error|failederror|\b.*\bfailed)|^E\s+assert |^\s*(expected|received|actual)\s*:|\bexpect\(.*\)\.|` +
		`\bgot\b.*\bwant\b|\bwant\b.*\bgot\b|\bexpected\b.*\b(got|but|to (equal|be))\b|\berror(\[E\d+\]| (TS|CS)\d+):|\[build failed\]|SyntaxError`)
)

// LooksFlaky reports whether a log from JobLog shows trouble with the network or the runner, and no failed assertion.
func LooksFlaky(log string) bool {
	lines := slices.DeleteFunc(strings.Split(log, "\n"), passingLine().MatchString)
	hasTrouble := slices.ContainsFunc(lines, runnerTrouble().MatchString) || slices.ContainsFunc(lines, networkTrouble().MatchString)
	return hasTrouble && !slices.ContainsFunc(lines, verdict().MatchString)
}
