package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/engine/blueprint"
)

// readInputs reads the values of --input, each of which must seed a region.
func readInputs(given []string, b *blueprint.Blueprint) (map[string]string, error) {
	var known []string
	for _, member := range b.Family() {
		for _, r := range member.Regions {
			if r.Seed != nil && r.Seed.Input != "" && !slices.Contains(known, r.Seed.Input) {
				known = append(known, r.Seed.Input)
			}
		}
	}
	inputs := map[string]string{}
	for _, pair := range given {
		name, text, found := strings.Cut(pair, "=")
		name = tomldoc.Fold(name)
		_, repeated := inputs[name]
		switch {
		case !found:
			return nil, fmt.Errorf("--input %q has no text; write NAME=TEXT", pair)
		case !slices.Contains(known, name):
			return nil, fmt.Errorf("blueprint %s has no input %q; its inputs: %s", b.Name, name, cmp.Or(strings.Join(known, ", "), "none"))
		case repeated:
			return nil, fmt.Errorf("--input gives %s twice; keep one", name)
		}
		inputs[name] = text
	}
	return inputs, nil
}
