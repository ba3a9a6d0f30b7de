package run

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/textfile"
)

// Limits on what a run is given. Providers refuse larger images.
const (
	MaxTaskBytes   = 1 << 20
	MaxImageBytes  = 5 << 20
	MaxAttachments = 20
)

// Attach adds an image as it is, and text to the end of the task. The model knows it by name, and an error by source.
func (t *Task) Attach(source, name string, data []byte) error {
	if len(data) > MaxImageBytes {
		return fmt.Errorf("%s is larger than the %d MiB allowed; scale it down", source, MaxImageBytes>>20)
	}
	switch kind := http.DetectContentType(data); kind {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		t.Images = append(t.Images, event.Image{Name: name, MediaType: kind, Data: data})
	default:
		text, err := textfile.Decode(data)
		if err != nil || kind == "application/pdf" {
			return fmt.Errorf("%s is %s; attach text, or a PNG, JPEG, GIF or WebP image", source, kind)
		}
		t.Text += fmt.Sprintf("\n\n--- attached: %s ---\n%s", name, strings.TrimRight(text, "\n"))
	}
	return nil
}
