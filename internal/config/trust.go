package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/files/lookup"
)

// Loosening is a setting of a repository's file that counts only once the file is trusted.
type Loosening struct {
	Line int    `json:"line"`
	Key  string `json:"key"`
	// Value is written as in TOML, less any password.
	Value string `json:"value"`
}

// Inspection is what trust in a repository's file means.
type Inspection struct {
	Repo    RepoSource
	Trusted bool
	// Loosens is measured against the defaults and the user's file.
	Loosens []Loosening
}

// Inspect reads the repository's file for a user who is deciding whether to trust it.
// The error lists the mistakes that the settings would have with the file trusted.
func Inspect(from Sources) (Inspection, error) {
	untrusting := newLoader(from)
	trusting := newLoader(from)
	repo := trusting.repoSource()
	untrusting.readRepo(repo, false)
	trusting.readRepo(repo, true)
	_, _, err := trusting.result()
	return Inspection{Repo: repo, Trusted: untrusting.trusts(repo), Loosens: untrusting.loosened}, err
}

// Trust records that this text, at this path, counts like the user's own. The source must come from Inspect or Load,
// which decode it, so that line ends and a byte-order mark make no difference.
func (p Paths) Trust(repo RepoSource) error {
	record := p.trustRecord(repo)
	err := os.MkdirAll(filepath.Dir(record), 0o700)
	if err == nil {
		// Only the record's name counts, so a write that is cut off does no harm. The content is for people.
		err = os.WriteFile(record, []byte("# "+strconv.Quote(repo.Path)+"\n"+repo.Text), 0o600)
	}
	if err != nil {
		return fmt.Errorf("record the trust: %w", err)
	}
	return nil
}

// Revoke takes back the trust in every version of the repository's file, and reports whether there was any.
// It reads no file, so it also works on one that is broken or was deleted and could come back.
func (p Paths) Revoke(from Sources) (file string, had bool, err error) {
	if from.Repo != nil {
		file = from.Repo.Path
	} else {
		file = findFrom(from.Dir, func(file string) bool { return lookup.IsTaken(file) || lookup.IsTaken(p.trustDir(file)) })
	}
	if file == "" {
		return filepath.Join(from.Dir, RepoFile), false, nil
	}
	had = lookup.IsTaken(p.trustDir(file))
	if err := os.RemoveAll(p.trustDir(file)); err != nil {
		return file, had, fmt.Errorf("revoke the trust: %w", err)
	}
	return file, had, nil
}

func (l *loader) trusts(repo RepoSource) bool {
	return l.paths.State != "" && repo.Text != "" && lookup.IsTaken(l.paths.trustRecord(repo))
}

// trustDir has a record for each trusted version, since a branch and its base may differ.
func (p Paths) trustDir(file string) string { return filepath.Join(p.State, "trust", digest(file)) }

func (p Paths) trustRecord(repo RepoSource) string {
	return filepath.Join(p.trustDir(repo.Path), digest(repo.Text))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// loosenings lists a value, or each value in a table.
func loosenings(v *tomldoc.Value) []Loosening {
	if !v.Is(tomldoc.Table) {
		return []Loosening{{Line: v.Line, Key: v.Path, Value: written(v)}}
	}
	var all []Loosening
	for _, entry := range v.Items {
		all = append(all, loosenings(entry)...)
	}
	return all
}

func written(v *tomldoc.Value) string {
	var items []string
	for _, item := range v.Items {
		if v.Is(tomldoc.Table) {
			items = append(items, item.Key+" = "+written(item))
		} else {
			items = append(items, written(item))
		}
	}
	switch v.Kind {
	case tomldoc.Table:
		return "{ " + strings.Join(items, ", ") + " }"
	case tomldoc.Array:
		return "[" + strings.Join(items, ", ") + "]"
	case tomldoc.String:
		if u, err := url.Parse(v.Text); err == nil && u.User != nil {
			return strconv.Quote(u.Redacted())
		}
		return strconv.Quote(v.Text)
	}
	return v.Text
}
