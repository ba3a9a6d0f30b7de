package runner

import (
	"io"
	"os"
	"path/filepath"
	"strings"
)

// pipedTAPFile, among the results, keeps what was piped into a formatter of TAP.
const pipedTAPFile = "piped.tap"

// isTAPFormatter reports whether a call turns TAP into something for people to read.
func isTAPFormatter(c Call) bool {
	name := c.Name()
	readsInput := name == "tap" && len(c.Arguments()) > 0 && c.Arguments()[len(c.Arguments())-1] == "-"
	return readsInput || strings.HasPrefix(name, "tap-") || OneOf(name, "faucet", "tnyan", "tspec", "colortape", "tapview", "tapout", "tapbail")
}

// copyPipedTAP returns the edits that keep a copy of the TAP which the command pipes into a formatter. The formatter stays,
// since the command exits with its code.
func (x *Execution) copyPipedTAP() []Edit {
	var edits []Edit
	for i, c := range x.Calls {
		start := c.Words[0].Start
		before := strings.TrimSpace(x.Job.Check.Command[:start])
		isPipedInto := strings.HasSuffix(before, "|") && !strings.HasSuffix(before, "||")
		if i > 0 && isPipedInto && isTAPFormatter(c) && !isTAPFormatter(x.Calls[i-1]) {
			file := filepath.ToSlash(filepath.Join(x.ResultsDir(), pipedTAPFile))
			edits = append(edits, Edit{start, start, "tee -a " + Quote(file) + " | "})
		}
	}
	return edits
}

// readPipedTAP reads that copy in place of what was printed, in which a formatter may repeat some of the lines.
func (x *Execution) readPipedTAP() {
	ReadRegular(os.DirFS(x.ResultsDir()), pipedTAPFile, func(in io.Reader) {
		x.console.tap = &tapReader{}
		EachLine(in, x.console.tap.read)
	})
}
