package javascript

import (
	"slices"
	"testing"
)

func TestPnpmGlobs(t *testing.T) {
	for _, text := range []string{
		"packages:\n  # the apps\n  - 'apps/*' # all\n\n  - my-lib\n  - \"!**/test/**\"\ncatalog:\n  react: 19\n",
		"onlyBuilt:\r\n- x\r\npackages:\r\n- apps/*\r\n- my-lib\r\n- '!**/test/**'",
		"packages: [apps/*, my-lib,\n  '!**/test/**']\n",
	} {
		if got := pnpmGlobs(text); !slices.Equal(got, []string{"apps/*", "my-lib", "!**/test/**"}) {
			t.Errorf("got %q from %q", got, text)
		}
	}
}
