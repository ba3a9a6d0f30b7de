package ignored

import (
	"github.com/tenon/tenon/internal/git/scratch/deps"
	"github.com/tenon/tenon/internal/sandbox"
)

// PublicParts returns a file for each secret one that was left out and has a part that is no secret, such as the
// registry in an .npmrc.
func (r Rules) PublicParts(leftOut []LeftOut) (entries []deps.Entry) {
	for _, file := range leftOut {
		if file.Why != Secret || r.Hidden != nil && r.Hidden(r.onDisk(file.Path)) {
			continue
		}
		if text := sandbox.PublicPart(r.onDisk(file.Path)); text != "" {
			entries = append(entries, deps.Entry{Path: file.Path, Kind: deps.Text, Value: text, Mode: 0o644})
		}
	}
	return entries
}
