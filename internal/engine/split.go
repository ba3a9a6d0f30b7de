package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
)

const (
	maxSplitHolds = 3
	maxIDBytes    = 200
	splitForm     = `Split the work into items that do not depend on each other and do not change the same files. Each goes to a worker that sees only its id and context. ` +
		`Call fan_out with them, or reply with a JSON array: [{"id": "...", "context": {...}}]`
)

func splitInstructions(f *blueprint.FanOut) string {
	text := strings.TrimSpace(f.SplitPrompt + "\n" + splitForm)
	if f.MaxItems > 0 {
		text += fmt.Sprintf("\nGive at most %d items.", f.MaxItems)
	}
	return text
}

// split takes the items from the final text of a stage that has not fanned out yet. For any other it is nil.
func (s *State) split() Effect {
	v := s.visit
	if v.stage.FanOut == nil || v.fan != nil {
		return nil
	}
	items, err := itemsInText(v.final)
	if err == nil {
		err = checkItems(items, v.stage.FanOut)
	}
	switch {
	case v.capped:
		return s.stageError("stage %s used all its turns without splitting the work", v.stage.Name)
	case err == nil:
		return Record{&event.FanOutStarted{Items: items}}
	case v.notes[event.NoteSplit] < maxSplitHolds:
		return note(event.NoteSplit, fmt.Sprintf("The split could not be used: %v.\n%s", err, splitForm))
	}
	return s.stageError("stage %s gave no usable split in %d tries: %v", v.stage.Name, maxSplitHolds+1, err)
}

// splitByCall answers the tool fan_out.
func (s *State) splitByCall(call event.Call) Effect {
	if s.visit.fan != nil {
		return s.answer(call, "Not run: this stage has split its work already.", true)
	}
	var args struct{ Items json.RawMessage }
	_ = json.Unmarshal(call.Args, &args) // other arguments leave it empty, which is reported below
	text := string(args.Items)
	_ = json.Unmarshal(args.Items, &text) // some models send the list inside a string
	items, err := itemsInText(text)
	if err == nil {
		err = checkItems(items, s.visit.stage.FanOut)
	}
	if err != nil {
		return s.answer(call, fmt.Sprintf("Nothing was started: %v.", err), true)
	}
	return Record{&event.ToolStarted{Call: call}, s.result(call, "The workers start now. Their report follows.", false), &event.FanOutStarted{Items: items}}
}

// itemsInText finds the last array of objects. An empty one counts only if it is all that was said.
func itemsInText(text string) (items []event.Item, err error) {
	if strings.Trim(text, "`json \r\n") == "[]" {
		return []event.Item{}, nil
	}
	err = errors.New("there is no JSON array of items")
	for {
		at := strings.IndexByte(text, '[')
		if at < 0 {
			return items, err
		}
		text = text[at:]
		if !strings.HasPrefix(strings.TrimSpace(text[1:]), "{") {
			text = text[1:]
			continue
		}
		var objects []struct{ ID, Context json.RawMessage }
		decoder := json.NewDecoder(strings.NewReader(text))
		if bad := decoder.Decode(&objects); bad != nil {
			// Going on could take a list inside the broken one for the split.
			return nil, fmt.Errorf("the array is not valid JSON: %w", bad)
		}
		items = nil
		err = nil
		text = text[decoder.InputOffset():]
		for _, o := range objects {
			id := string(o.ID)
			_ = json.Unmarshal(o.ID, &id) // a number stands for its own spelling
			items = append(items, event.Item{ID: strings.TrimSpace(id), Context: o.Context})
		}
	}
}

func checkItems(items []event.Item, f *blueprint.FanOut) error {
	if f.MaxItems > 0 && len(items) > f.MaxItems {
		return fmt.Errorf("there are %d items, and at most %d are allowed", len(items), f.MaxItems)
	}
	seen := map[string]bool{}
	for i, item := range items {
		switch {
		case item.ID == "" || item.ID == "null" || len(item.ID) > maxIDBytes || strings.ContainsFunc(item.ID, unicode.IsControl):
			return fmt.Errorf("item %d needs an `id`, a short text on one line", i+1)
		case seen[item.ID]:
			return fmt.Errorf("two items have the id %q", item.ID)
		case len(item.Context) == 0:
			return fmt.Errorf("item %q has no `context`, and its worker would see nothing else", item.ID)
		}
		seen[item.ID] = true
	}
	return nil
}

func workerTask(item event.Item) string {
	var plain string
	var indented bytes.Buffer
	_ = json.Unmarshal(item.Context, &plain)           // only a string is shown bare
	_ = json.Indent(&indented, item.Context, "", "  ") // it was read as JSON
	return fmt.Sprintf("Do item %s of a larger piece of work. Others do the other items in this same folder meanwhile, so leave their files alone. "+
		"Your final text is passed on as the item's answer.\n%s", item.ID, cmp.Or(plain, indented.String()))
}
