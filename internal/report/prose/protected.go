package prose

import (
	"fmt"

	"github.com/tenon/tenon/event"
)

// describeProtection words a flag about a protected file, and returns "" for any other.
func describeProtection(f event.Flagged) string {
	var text string
	other := "replaced"
	switch f.Flag {
	case event.FlagWritesDropped:
		text = "Writes to %s were dropped, as an undo could not restore it; --allow-write opens the real one."
	case event.FlagPutBack:
		text = "%s was changed while a command ran, and was put back; --allow-write lets changes stay."
	case event.FlagGitChangeTakenBack:
		text = "A change to %s, made while a command ran, was taken back."
	case event.FlagLeftChanged:
		text = "%s was changed while a command ran, and stays so, as the change may be yours."
		other = "earlier"
	case event.FlagDataLost:
		text = "%s was damaged while a command ran. Check it, and restart any program that has it open."
		other = "earlier"
	default:
		return ""
	}
	text = fmt.Sprintf(text, f.Subject)
	if f.Kept != "" {
		text += fmt.Sprintf(" The %s content is kept in %s.", other, f.Kept)
	}
	return text
}
