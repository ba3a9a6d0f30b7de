package price_test

import (
	"testing"
	"time"

	"github.com/tenon/tenon/price"
)

func TestEachModelOfTheTableIsLikeItself(t *testing.T) {
	for _, e := range price.Table() {
		if got := price.Like("gateway/" + e.Model); got != e.Model {
			t.Errorf("%s is like %q", e.Model, got)
		}
	}
}

func TestLike(t *testing.T) {
	for name, want := range map[string]string{
		"anthropic/claude-opus-5-1": "claude-opus-5", "vertex/claude-haiku-6@20270301": "claude-haiku-5-5",
		"bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0": "claude-haiku-4-5", "lab/openai/GPT-5.5": "gpt-5.5", "openai/gpt-7": "gpt-5.6-sol",
		"openai/gpt-5.5-pro": "", "anthropic/claude-opus-5-5-fast": "", "anthropic/claude-3-opus": "", "lab/gpt-oss-120b": "", "lab/coder": "",
	} {
		if got := price.Like(name); got != want {
			t.Errorf("%s is like %q, want %q", name, got, want)
		}
	}
}

func FuzzAssume(f *testing.F) {
	for _, seed := range []string{"bedrock/eu.anthropic.claude-opus-6-v1:0", "x/gpt-99999999999999999999-sol", "gemini-", "claude-@"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if p, like := (price.Overrides{}).Assume(name, time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)); p.Input <= 0 || p.Output <= 0 {
			t.Errorf("%q would be budgeted like %q at %+v", name, like, p)
		}
	})
}
