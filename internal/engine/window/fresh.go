package window

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/engine/blueprint"
)

// The regions that only a fresh window has. No blueprint can name them, as their names hold a space.
const (
	diffRegion  = "the diff"
	proofRegion = "the proof"
)

// Fresh returns a window that has only what no model wrote: the task with the
// user's later messages, the seeds of pinned regions, and the given diff and proof.
func (w *Window) Fresh(id int64, diff, proof string) *Window {
	regions := append(slices.Clone(w.regions), &blueprint.Region{Name: diffRegion, Kind: blueprint.Pinned}, &blueprint.Region{Name: proofRegion, Kind: blueprint.Pinned})
	fresh := w.withoutModelsWords(regions)
	fresh.Write(id, diffRegion, cmp.Or(diff, "No file has changed."), false)
	fresh.Write(id, proofRegion, proof, false)
	return fresh
}

// withoutModelsWords returns a window of those regions that has the task and the seeds of pinned regions.
func (w *Window) withoutModelsWords(regions []*blueprint.Region) *Window {
	fresh := New(regions, w.images)
	for _, seed := range w.seeds {
		fresh.Write(seed.ID, seed.Region, seed.Text, false)
	}
	for _, e := range w.Entries(blueprint.TaskRegion) {
		if e.kind != result {
			fresh.Write(e.ID, e.Region, e.Text, false)
		}
	}
	return fresh
}

// Seed writes a region's first content. That of a pinned region also goes to each fresh window, whatever is written over it.
// The list of skills does not, as a reviewer would load them from a copy in which the author could have rewritten them.
func (w *Window) Seed(id int64, region, text string) {
	w.Write(id, region, text, false)
	r := w.region(region)
	listsSkills := r.Seed != nil && r.Seed.Skills
	if r.Kind == blueprint.Pinned && !listsSkills {
		w.seeds = append(w.seeds, Entry{ID: id, Region: region, Text: text})
	}
}

// SplitPatch cuts a patch into parts of about limit bytes that together hold all of it. Files stay whole where
// they can; a file that must be cut, at a line if possible, has its header repeated. There is always one part.
func SplitPatch(patch string, limit int) []string {
	limit = max(limit, 4*markerBytes)
	parts := []string{""}
	for _, file := range splitBefore(patch, "diff --git ") {
		for _, piece := range splitFile(file, limit) {
			if last := &parts[len(parts)-1]; len(*last)+len(piece) <= limit || *last == "" {
				*last += piece
			} else {
				parts = append(parts, piece)
			}
		}
	}
	return parts
}

// splitBefore cuts text in front of each line that begins with the prefix.
func splitBefore(text, prefix string) []string {
	var pieces []string
	for text != "" {
		end := strings.Index(text, "\n"+prefix) + 1
		if end == 0 {
			end = len(text)
		}
		pieces = append(pieces, text[:end])
		text = text[end:]
	}
	return pieces
}

func splitFile(file string, limit int) []string {
	title, _, _ := strings.Cut(file, "\n")
	again := head(title+" ", min(len(title), limit/4)) + " (continued)\n"
	var pieces []string
	prefix := ""
	for len(prefix)+len(file) > limit {
		piece := head(file, limit-len(prefix))
		if hunk := strings.LastIndex(piece, "\n@@ "); hunk > len(piece)/2 {
			piece = piece[:hunk+1]
		} else if line := strings.LastIndex(piece, "\n"); line > len(piece)/2 {
			piece = piece[:line+1]
		}
		pieces = append(pieces, prefix+piece)
		file = file[len(piece):]
		prefix = again
	}
	return append(pieces, prefix+file)
}
