package shell

import "github.com/tenon/tenon/internal/sandbox/toolchain"

// Toolchain is empty, since shell scripts have no package manager.
func (Ecosystem) Toolchain() toolchain.Toolchain { return toolchain.Toolchain{} }
