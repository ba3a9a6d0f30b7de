package toolbox

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/tool"
)

func TestOnlyWholePicturesAreShownAndAllAreSaved(t *testing.T) {
	encode := func(width int) []byte {
		var data bytes.Buffer
		if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1))); err != nil {
			t.Fatal(err)
		}
		return data.Bytes()
	}
	good, spills := encode(10), t.TempDir()
	var reply tool.Reply
	for _, data := range [][]byte{good[:len(good)-20], encode(maxImageSide + 1), []byte("<svg/>"), good} {
		reply.Parts = append(reply.Parts, tool.Part{Text: "Image: image/jpeg", Data: data})
	}

	out := New(Options{Dir: t.TempDir(), SpillDir: spills}).Present(reply, 2000)

	if len(out.Images) != 1 || out.Images[0].MediaType != "image/png" || !bytes.Equal(out.Images[0].Data, good) {
		t.Errorf("shown: %+v", out.Images)
	}
	if files, _ := os.ReadDir(spills); len(files) != 4 || strings.Count(out.Text, "saved as "+spills) != 4 {
		t.Errorf("%d files for:\n%s", len(files), out.Text)
	}
}

func FuzzWithoutMetadata(f *testing.F) {
	f.Add([]byte("\x89PNG\r\n\x1a\n\x00\x00\x00\x01iCCPx0000\x00\x00\x00\x00IEND0000\xff\xff\xff\xffIDAT0000"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if once := withoutMetadata(data); len(once) > len(data) || !bytes.Equal(withoutMetadata(once), once) {
			t.Errorf("%q became %q", data, once)
		}
	})
}
