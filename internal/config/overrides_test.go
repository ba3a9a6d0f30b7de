package config

import (
	"maps"
	"testing"

	"github.com/tenon/tenon/event"
)

func TestAnOverrideSetsItsTextAndItsFieldAndLeavesTheOriginalAlone(t *testing.T) {
	before := Settings{MaxCost: 10, Overrides: map[string]string{"model": "a/b"}}
	after, err := before.With(map[string]string{"max_cost": "2.5", "require": "proven"})
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"model": "a/b", "max_cost": "2.5", "require": "proven"}
	if after.MaxCost != 2.5 || after.Require != event.Proven || !maps.Equal(after.Overrides, want) {
		t.Errorf("got a budget of %v, the verdict %q and the overrides %v", after.MaxCost, after.Require, after.Overrides)
	}
	if len(before.Overrides) != 1 {
		t.Errorf("the original now has the overrides %v", before.Overrides)
	}
	for _, bad := range []map[string]string{{"max_cost": "much"}, {"no_such_key": "1"}, {"hide": "/a"}} {
		if _, err := before.With(bad); err == nil {
			t.Errorf("%v was taken", bad)
		}
	}
}
