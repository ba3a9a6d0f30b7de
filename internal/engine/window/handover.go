package window

import (
	"slices"

	"github.com/tenon/tenon/internal/engine/blueprint"
)

// The regions that tenon itself fills. No blueprint can name them, as their names hold a space.
const (
	ProjectRegion  = "the project"
	HandoverRegion = "the handover"
)

// WithOwnRegions returns a blueprint's regions and tenon's own.
func WithOwnRegions(regions []*blueprint.Region) []*blueprint.Region {
	own := []*blueprint.Region{{Name: ProjectRegion, Kind: blueprint.Pinned}, {Name: HandoverRegion, Kind: blueprint.Pinned}}
	return slices.Concat(regions, own)
}

// HandedOver returns the window of an author who takes over. Beside the handover, it has only what no model wrote.
func (w *Window) HandedOver(id int64, handover string) *Window {
	next := w.withoutModelsWords(w.regions)
	next.seeds = w.seeds
	next.Write(id, HandoverRegion, handover, false)
	return next
}
