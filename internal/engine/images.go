package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

// Providers refuse a request with more pictures than these, or demand smaller ones.
const mostImages, mostImageBytes = 20, 12 << 20

// showable returns those of a result's pictures that the next request can carry, and a line that says what became of them.
func (s *State) showable(images []event.Image) (shown []event.Image, note string) {
	if len(images) == 0 {
		return nil, ""
	}
	// Any other may be a server whose models take only text, and refuse every request from then on.
	provider, _, _ := strings.Cut(s.stageModel(), "/")
	if !slices.Contains([]string{"anthropic", "openai", "gemini", "bedrock", "vertex", "azure"}, provider) {
		return nil, "\n[Images are not shown to this model.]"
	}
	earlier := slices.Concat(s.window.Images(), s.visit.images)
	size := 0
	for i, image := range slices.Concat(earlier, images) {
		size += len(image.Data)
		if i >= len(earlier) && i < mostImages && size <= mostImageBytes {
			shown = append(shown, image)
		}
	}
	if len(shown) < len(images) {
		return shown, fmt.Sprintf("\n[%d of these images are not shown: the conversation holds as many as it can.]", len(images)-len(shown))
	}
	return shown, ""
}

// showImages passes on the pictures of a turn's results after the last, since nothing may come between results.
func (s *State) showImages(b *event.ToolFinished) {
	v := s.visit
	v.images = append(v.images, b.Images...)
	if len(v.calls) == 0 && len(v.images) > 0 {
		s.window.Show(v.images)
		v.images = nil
	}
}
