package tool

import (
	"cmp"
	"context"
	"fmt"
)

// LocaleInfo names the tool that tells the user's locale and time zone.
const LocaleInfo = "locale_info"

var localeInfoTool = Definition{
	Name:        LocaleInfo,
	Description: "Get the user's locale and time zone.",
	Run:         localeInfo,
}

func localeInfo(_ context.Context, c Call) (Outcome, error) {
	locale := cmp.Or(c.Getenv("LC_ALL"), c.Getenv("LC_MESSAGES"), c.Getenv("LANG"), "not set")
	return Outcome{Text: fmt.Sprintf("Locale: %s\nTime zone: %s", locale, c.Now().Format("MST, UTC-07:00"))}, nil
}
