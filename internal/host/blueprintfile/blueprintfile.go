// Package blueprintfile reads blueprints from the disk.
package blueprintfile

import "github.com/tenon/tenon/internal/engine/blueprint"

// Load reads and checks a built-in blueprint or a file.
func Load(nameOrPath string) (*blueprint.Blueprint, blueprint.Findings) {
	return blueprint.Load(nameOrPath)
}
