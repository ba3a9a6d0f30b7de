package tool

import "context"

// CurrentTime names the tool that tells the date and the time.
const CurrentTime = "current_time"

var currentTimeTool = Definition{
	Name:        CurrentTime,
	Description: "Get the date and time, with the user's time zone.",
	Run:         currentTime,
}

func currentTime(_ context.Context, c Call) (Outcome, error) {
	return Outcome{Text: c.Now().Format("2006-01-02T15:04:05Z07:00 (Monday, MST)")}, nil
}
