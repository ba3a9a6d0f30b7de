package cmake

import (
	"io/fs"

	"github.com/tenon/tenon/internal/ecosystem/install"
)

// Footprint knows a build folder by its cache file, whatever it is called.
func (Ecosystem) Footprint() install.Footprint {
	return install.Footprint{
		Programs: []string{"cmake", "ctest", "meson"},

		Packages: []string{"vcpkg_installed"},
		Builders: map[string][]string{"out": {"CMakeLists.txt"}},
		Output:   []string{"*.o", "*.obj", "*.lo", "*.a", "*.la", "*.gcda", "*.gcno", "CMakeCache.txt", "CMakeFiles", "CTestTestfile.cmake"},
		KindOf: func(checkout fs.FS, name string) install.Kind {
			if install.Has(checkout, name, "CMakeCache.txt") || install.Has(checkout, name, "meson-private") {
				return install.Output
			}
			return install.Plain
		},
	}
}

// Projects finds none: a build fetches what it needs, or takes it from the system.
func (Ecosystem) Projects(install.Tree) []install.Project { return nil }

// Enter changes nothing.
func (Ecosystem) Enter(install.Copy, *install.Env) {}
