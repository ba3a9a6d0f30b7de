package toolbox

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	_ "image/jpeg" // a format that every provider takes
	_ "image/png"  // a format that every provider takes
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/tool/document"
	"github.com/tenon/tenon/internal/tool/show"
)

// These bound the pictures of one result that a model is shown.
const (
	maxImages      = 4
	maxImageSize   = 3 << 20
	maxImageSide   = 8000
	maxImagePixels = 16_000_000
)

func (p place) Picture() (picture event.Image, description string, err error) {
	f, info, err := p.openFile()
	if err != nil {
		return picture, "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, document.MaxSize))
	if err != nil {
		return picture, "", err
	}
	size, format, _ := image.DecodeConfig(bytes.NewReader(withoutMetadata(data))) // pictureOf refuses a damaged one
	description = fmt.Sprintf("%s image, %d by %d pixels, %s", strings.ToUpper(format), size.Width, size.Height, show.ByteSize(info.Size()))
	picture, ok := pictureOf(data)
	switch {
	case ok:
		return picture, description, nil
	case isTooLarge(data, size):
		return picture, "", fmt.Errorf("this is a %s. Scale a copy down to at most %s, %d pixels a side and %d megapixels, and read that",
			description, show.ByteSize(maxImageSize), maxImageSide, maxImagePixels/1_000_000)
	}
	return picture, "", fmt.Errorf("this is a binary file (%s, %s), and too damaged to show", http.DetectContentType(data), show.ByteSize(info.Size()))
}

func isTooLarge(data []byte, size image.Config) bool {
	return len(data) > maxImageSize || max(size.Width, size.Height) > maxImageSide || size.Width*size.Height > maxImagePixels
}

// pictureOf returns the data as a picture that a model can be shown, if it is one. It goes by the content,
// since a picture that is damaged or wrongly labelled would have every later request refused.
func pictureOf(data []byte) (event.Image, bool) {
	data = withoutMetadata(data)
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	knownFormat := format == "png" || format == "jpeg"
	if err != nil || !knownFormat || isTooLarge(data, size) {
		return event.Image{}, false
	}
	_, _, err = image.Decode(bytes.NewReader(data))
	return event.Image{MediaType: "image/" + format, Data: data}, err == nil
}

// withoutMetadata drops the chunks that a PNG's pixels do not need. Viewers forgive a bad checksum in those, and decoders do not.
func withoutMetadata(data []byte) []byte {
	const signature, frame = "\x89PNG\r\n\x1a\n", 12
	rest, isPNG := bytes.CutPrefix(data, []byte(signature))
	if !isPNG {
		return data
	}
	kept := []byte(signature)
	for len(rest) >= frame && int64(binary.BigEndian.Uint32(rest)) <= int64(len(rest)-frame) {
		chunk := rest[:frame+int(binary.BigEndian.Uint32(rest))]
		if slices.Contains([]string{"IHDR", "PLTE", "tRNS", "IDAT", "IEND"}, string(chunk[4:8])) {
			kept = append(kept, chunk...)
		}
		rest = rest[len(chunk):]
	}
	return kept
}
