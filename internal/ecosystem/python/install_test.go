package python

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tenon/tenon/internal/ecosystem/install"
)

func TestCythonSourcesAreTranslatedWhereTheBuildExpectsThat(t *testing.T) {
	for setup, wanted := range map[string]bool{
		`setup(ext_modules=[Extension("shop._fast", ["shop/_fast.c"])])`:              true,
		`setup(ext_modules=cythonize([Extension("shop._fast", ["shop/_fast.pyx"])]))`: false,
	} {
		tree := install.NewTree(fstest.MapFS{"setup.py": {Data: []byte(setup)}, "shop/_fast.pyx": {}})
		recipe, err := Ecosystem{}.Projects(tree)[0].Recipe(install.Machine{Checkout: t.TempDir()}, install.Target{Folder: t.TempDir()})
		if err != nil || strings.Contains(recipe.Script, "-m cython 'shop/_fast.pyx'") != wanted {
			t.Errorf("for %s the install is %q, %v", setup, recipe.Script, err)
		}
	}
}
