package forge

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/files/lazy"
)

var (
	shortReference = lazy.Regexp(`^(?:([\w.-]+)/([\w.-]+))?#(\d+)$`)
	// An address may go on to a tab, a query or a comment.
	addressReference = lazy.Regexp(`^(?i:https?://)?([\w.:-]+)/([\w.-]+)/([\w.-]+)/(?:issues|pull)/(\d+)(?:[/?#]\S*)?$`)
)

// ParseReference reads a text that is nothing but "#12", "owner/name#12", or the address of an issue or a pull request.
// It is an error if that names another repository than repo. A zero repo matches any, which tells a reference from
// other text before there is a client.
func ParseReference(text string, repo Repo) (number int, isReference bool, err error) {
	text = strings.TrimSpace(text)
	named := repo
	var digits string
	if m := shortReference().FindStringSubmatch(text); m != nil {
		digits = m[3]
		if m[1] != "" {
			named = Repo{repo.Host, m[1], m[2]}
		}
	} else if m := addressReference().FindStringSubmatch(text); m != nil {
		digits = m[4]
		named = Repo{strings.TrimPrefix(strings.ToLower(m[1]), "www."), m[2], m[3]}
	} else {
		return 0, false, nil
	}
	parsed, err := strconv.ParseInt(digits, 10, 32)
	if err != nil || parsed == 0 {
		return 0, true, fmt.Errorf("%s is not the number of an issue or a pull request", digits)
	}
	if repo != (Repo{}) && !strings.EqualFold(named.String(), repo.String()) {
		return 0, true, fmt.Errorf("%s is in %s, but the remote here is %s. Run tenon in a clone of that repository", text, named, repo)
	}
	return int(parsed), true, nil
}
