package install

import (
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

// Within reports whether name is dir or lies below it. It is paths.Within with the arguments the other way round.
func Within(name, dir string) bool { return paths.Within(dir, name) }

// Upwards is runner.Upwards.
func Upwards(dir string) []string { return runner.Upwards(dir) }
