package secret

import "testing"

func TestMaskStartKeepsBackOnlyWhatMayBeASecret(t *testing.T) {
	secrets := NewMasker("sk-12345", "345-678")
	for _, c := range []struct{ text, masked, pending string }{
		{"plain words.", "plain words.", ""},
		{"key sk-12", "key ", "sk-12"},
		{"key sk-12345.", "key [secret].", ""},
		{"key sk-12345-6", "key ", "sk-12345-6"},
	} {
		if masked, pending := secrets.MaskStart(c.text); masked != c.masked || pending != c.pending {
			t.Errorf("MaskStart(%q) = %q, %q; want %q, %q", c.text, masked, pending, c.masked, c.pending)
		}
	}
}

// However a text is cut into pieces, they add up to the masked whole.
func FuzzMaskStart(f *testing.F) {
	f.Add("say xyxyz and xyxyxyz, zzé, yzzé", uint8(0))
	f.Add("xyxyzzéxyxy", uint8(2))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		secrets := NewMasker("xyxyz", "zzé", "yxy")
		var shown, pending string
		for at, step := 0, int(size)+1; at < len(text); at += step {
			var masked string
			masked, pending = secrets.MaskStart(pending + text[at:min(len(text), at+step)])
			shown += masked
		}
		if got, want := shown+secrets.Mask(pending), secrets.Mask(text); got != want {
			t.Errorf("in pieces %q, whole %q", got, want)
		}
	})
}

func TestEverySpellingOfASecretIsMasked(t *testing.T) {
	secrets := NewMasker(`pa"ss<&> word`, "")
	for _, text := range []string{`pa"ss<&> word`, `pa\"ss<&> word`, `pa\"ss\u003c\u0026\u003e word`, `pa%22ss%3C%26%3E+word`} {
		if got := secrets.Mask("is " + text + "."); got != "is [secret]." {
			t.Errorf("%s is masked as %q", text, got)
		}
	}
}
