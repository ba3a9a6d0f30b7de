package tomldoc

import (
	"fmt"
	"strings"
)

const (
	// longestSuggestion keeps the quadratic edit distance away from long texts.
	longestSuggestion = 48
	mostListed        = 24
)

// Match returns the option that equals word once both are folded.
func Match(word string, options []string) (string, bool) {
	word = Fold(word)
	for _, option := range options {
		if Fold(option) == word {
			return option, true
		}
	}
	return "", false
}

// Suggest returns the option that word is probably a slip for, or "": the
// nearest within a typo or two, else one that has a word more or less at an end.
func Suggest(word string, options []string) string {
	word = Fold(word)
	if len(word) > longestSuggestion {
		return ""
	}
	best := ""
	least := min(max(len(word)/4, 1), 3) + 1
	for _, option := range options {
		if gap := len(option) - len(word); gap >= least || -gap >= least {
			continue
		}
		if d := distance(word, Fold(option)); d < least {
			best = option
			least = d
		}
	}
	for i := 0; best == "" && i < len(options); i++ {
		if option := Fold(options[i]); extends(word, option) || extends(option, word) {
			best = options[i]
		}
	}
	return best
}

func extends(long, short string) bool {
	return len(short) >= 4 && (strings.HasPrefix(long, short+"_") || strings.HasSuffix(long, "_"+short))
}

// Advice is the fix for a word that is none of the options.
func Advice(word string, options []string) string {
	if near := Suggest(word, options); near != "" {
		return didYouMean(near)
	}
	if len(options) > mostListed {
		return "use one of: " + strings.Join(options[:mostListed], ", ") + ", ..."
	}
	return "use one of: " + strings.Join(options, ", ")
}

func didYouMean(word string) string { return fmt.Sprintf("did you mean %q?", word) }

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	older := make([]int, len(b)+1)
	previous := make([]int, len(b)+1)
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			change := previous[j-1]
			if a[i-1] != b[j-1] {
				change++
			}
			row[j] = min(change, previous[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
