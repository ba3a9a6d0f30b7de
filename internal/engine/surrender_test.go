package engine

import (
	"fmt"
	"testing"

	"github.com/tenon/tenon/event"
)

func TestAPlaceholderIsNoCure(t *testing.T) {
	cureOf := func(text string) string {
		return surrenderIn(event.Call{Args: fmt.Appendf(nil, `{"reason": "cannot", "cure": %q}`, text)}).Cure
	}
	for _, text := range []string{"", "none", " None. ", "N/A", "null", "-", "(none)", "not applicable", "none needed"} {
		if cure := cureOf(text); cure != "" {
			t.Errorf("%q was taken for the cure %q", text, cure)
		}
	}
	for _, text := range []string{"Install Go.", "None of the ports is free; stop nginx.", "安装 Go", "安装依赖"} {
		if cure := cureOf(text); cure != text {
			t.Errorf("the cure %q became %q", text, cure)
		}
	}
}
