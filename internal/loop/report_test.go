package loop

import (
	"testing"

	"github.com/tenon/tenon/event"
)

func TestTheReceiptOfARunThatSucceededIsReadOnceUntilItGoesOn(t *testing.T) {
	var p progress
	reads := map[string]int{}
	stored := func(run string) event.Receipt {
		reads[run]++
		return event.Receipt{Status: event.Status(run)}
	}
	draw := func() {
		for _, status := range []event.Status{event.Succeeded, event.Waiting} {
			if got := p.receipt(string(status), stored).Status; got != status {
				t.Errorf("got %s, want %s", got, status)
			}
		}
	}
	draw()
	draw()
	p.add(event.Event{Run: string(event.Succeeded), Body: &event.RunResumed{}})
	draw()
	if reads[string(event.Succeeded)] != 2 || reads[string(event.Waiting)] != 3 {
		t.Errorf("reads = %v", reads)
	}
}
