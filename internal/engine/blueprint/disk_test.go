package blueprint_test

import (
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/host/blueprintfile"
)

func init() { blueprint.Disk = blueprintfile.Disk{} }
