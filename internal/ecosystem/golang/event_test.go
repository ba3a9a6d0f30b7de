package golang

import (
	"encoding/json"
	"testing"
	"unicode/utf8"
)

func FuzzOutputEventsAreReadAsJSONReadsThem(f *testing.F) {
	f.Add("shop/cart", "TestTotal/of_two", "    cart_test.go:7: got \"<1>\"\t\\ é \x00 \u2028 😀\n")
	f.Add("shop", "", "ok\n")
	f.Add("shop", `Test"\`, "\xff")
	f.Fuzz(func(t *testing.T, pkg, test, output string) {
		line, err := json.Marshal(struct {
			Time, Action, Package string
			Test                  string `json:",omitempty"`
			Output                string
		}{"2026-01-02T03:04:05Z", "output", pkg, test, output})
		var got, want goEvent
		if err != nil || json.Unmarshal(line, &want) != nil {
			t.Fatal(err)
		}
		if !got.decode(string(line)) || got != want {
			t.Errorf("%s gave %+v, want %+v", line, got, want)
		}
		if _, quick := cutOutputEvent(string(line)); !quick && pkg+test == "shop" && utf8.Valid(line) {
			t.Errorf("%s was left to package json", line)
		}
		if cut := string(line[:len(line)-2]); got.decode(cut) {
			t.Errorf("%s was taken for an event", cut)
		}
	})
}
