package event_test

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
)

// The lines would come from `tenon run --json`.
func Example() {
	lines := json.NewDecoder(strings.NewReader(`
{"type":"stage.entered","run":"k3v9x2","seq":2,"time":"2026-05-01T12:00:00Z","stage":"work","visit":1}
{"type":"run.ended","run":"k3v9x2","seq":9,"time":"2026-05-01T12:01:00Z","status":"succeeded","receipt":{"files":["cart.go"]}}`))
	for lines.More() {
		var e event.Event
		if err := lines.Decode(&e); err != nil {
			panic(err)
		}
		switch b := e.Body.(type) {
		case *event.StageEntered:
			fmt.Println("stage", b.Stage)
		case *event.RunEnded:
			fmt.Println(b.Status, b.Receipt.Files)
		}
	}
	// Output:
	// stage work
	// succeeded [cart.go]
}
