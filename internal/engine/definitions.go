package engine

import (
	"encoding/json"
	"sync"

	"github.com/tenon/tenon/internal/engine/blueprint"
)

const maxDefinitions = 16

// definitions lets the runs of a process share their blueprint, which nothing changes once it is read.
var definitions struct {
	sync.Mutex
	byText map[string]*blueprint.Blueprint
}

func readDefinition(text []byte) (*blueprint.Blueprint, error) {
	definitions.Lock()
	defer definitions.Unlock()
	if b := definitions.byText[string(text)]; b != nil {
		return b, nil
	}
	b := new(blueprint.Blueprint)
	if err := json.Unmarshal(text, b); err != nil {
		return nil, err
	}
	if definitions.byText == nil || len(definitions.byText) == maxDefinitions {
		definitions.byText = map[string]*blueprint.Blueprint{}
	}
	definitions.byText[string(text)] = b
	return b, nil
}
