package cmake

import "github.com/tenon/tenon/internal/sandbox/toolchain"

// Toolchain describes the user's set-up of ccache.
func (Ecosystem) Toolchain() toolchain.Toolchain {
	return toolchain.Toolchain{
		Caches: func(u toolchain.User) []toolchain.Cache {
			return []toolchain.Cache{{Programs: "ccache", Paths: []string{u.Pick(u.Getenv("CCACHE_DIR"), u.NativeCache("ccache"))}}}
		},
	}
}
