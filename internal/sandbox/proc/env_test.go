package proc

import (
	"slices"
	"testing"
)

func TestCommandEnvDropsKeysByNameAndByValue(t *testing.T) {
	env := CommandEnv([]string{
		"PATH=/usr/bin", "API_KEY=dummy-key-0001", "COPY=Bearer dummy-key-0001", "URL=https://u:dummy-key-0002@host",
		"SHORT_KEY=usr", "PAGER=less", "FORCE_COLOR=1",
	}, []string{"API_KEY", "SHORT_KEY"}, []string{"dummy-key-0002", ""})
	if want := append([]string{"PATH=/usr/bin"}, unattended...); !slices.Equal(env, want) {
		t.Errorf("got %q\nwant %q", env, want)
	}
}
