package document

import (
	"testing"

	"github.com/tenon/tenon/internal/files/textfile/bom"
)

func FuzzAnUnchangedTextIsSavedAsItWas(f *testing.F) {
	for _, seed := range []string{"plain", "\uFEFFé", "\uFEFF\xff", "\xff\xfea\x00", "\xfe\xff\xd8\x00", "Gr\xfc\xdfe", "数据\xff"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		doc := New(data)
		saved, err := doc.Encode(doc.Text)
		if err != nil && !bom.IsUTF16(data) || err == nil && string(saved) != string(data) {
			t.Errorf("%q was saved as %q, %v", data, saved, err)
		}
	})
}
