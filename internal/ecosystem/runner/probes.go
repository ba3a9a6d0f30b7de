package runner

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	probesName = "probes"
	// anyUnit stands in a probe's line for a unit that it cannot tell.
	anyUnit = "*"
)

// Hit says that a probe ran. Probes append hits to the file that $TENON_PROBES names, as a line with the probe's number, a
// unit's path and a test's name, parted by tabs. The unit is "*" if it is not known, and empty if no test was running.
type Hit struct {
	Probe int `json:"probe"`
	// Unit and Test are empty where they are not known. Test may be one that holds others.
	Unit string `json:"unit,omitempty"`
	Test string `json:"test,omitempty"`
	// AtLoad is set if it ran before any test.
	AtLoad bool `json:"at_load,omitempty"`
}

func (x *Execution) probesFile() string {
	return filepath.ToSlash(filepath.Join(x.ResultsDir(), probesName))
}

// readHits reads the hits of a run, each once.
func (x *Execution) readHits() (hits []Hit) {
	seen := map[string]bool{}
	units := map[string]string{anyUnit: "", "": ""}
	ReadRegular(os.DirFS(x.ResultsDir()), probesName, func(in io.Reader) {
		EachLine(in, func(line string) {
			fields := strings.SplitN(line, "\t", 3)
			probe, err := strconv.Atoi(fields[0])
			if err != nil || len(fields) < 3 || seen[line] || len(hits) >= MaxEntries {
				return
			}
			seen[line] = true
			unit, isKnown := units[fields[1]]
			if !isKnown {
				unit = x.unitAt(fields[1])
				units[fields[1]] = unit
			}
			hits = append(hits, Hit{Probe: probe, Unit: unit, Test: fields[2], AtLoad: fields[1] == ""})
		})
	})
	return hits
}

// unitAt gives the path of a file or a folder from the top of the tree, or "".
func (x *Execution) unitAt(name string) string {
	if filepath.IsAbs(name) {
		return x.FromTop(x.Dir, name)
	}
	return x.Existing(x.Dir, name)
}
