package engine

import (
	"encoding/json"
	"sync"

	"github.com/tenon/tenon/internal/engine/blueprint"
)

const maxCachedBlueprints = 16

// blueprintCache lets the runs of a process share their blueprint, which nothing changes once it is read.
var blueprintCache struct {
	sync.Mutex
	byText map[string]*blueprint.Blueprint
}

func readDefinition(text []byte) (*blueprint.Blueprint, error) {
	blueprintCache.Lock()
	defer blueprintCache.Unlock()
	if b := blueprintCache.byText[string(text)]; b != nil {
		return b, nil
	}
	b := new(blueprint.Blueprint)
	if err := json.Unmarshal(text, b); err != nil {
		return nil, err
	}
	if blueprintCache.byText == nil || len(blueprintCache.byText) == maxCachedBlueprints {
		blueprintCache.byText = map[string]*blueprint.Blueprint{}
	}
	blueprintCache.byText[string(text)] = b
	return b, nil
}
