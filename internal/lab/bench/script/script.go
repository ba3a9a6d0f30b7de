// Package script reads session scripts, which imitate the resource use of a coding agent.
// A Script that it returns is valid, and an error names the line, the step and the op.
package script

import (
	"time"

	"github.com/tenon/tenon/internal/files/textfile"
	"github.com/tenon/tenon/internal/lab/bench/actor"
)

// The limits of a script.
const (
	maxBytes = 1 << 20
	// maxFields limits the fields of a script with its aliases expanded, which stops an alias bomb.
	maxFields     = 500_000
	maxMergeDepth = 16
	maxKeys       = 1000
	maxKeyLength  = 200
	maxNameLength = 200
	maxParallel   = 1024
	maxDuration   = 24 * time.Hour
)

// Script is a whole file.
type Script struct {
	Name           string
	MinActorMemory Size
	Steps          []Step
	// RAM and Files are what it declares: the sum, over keys, of each one's largest write.
	RAM, Files Size
}

// Step is a model's round trip, and then what the agent does with the answer.
type Step struct {
	Name string
	// Agent is prose for people.
	Agent string
	Think time.Duration
	Ops   []actor.Op
}

// Kinds lists the kinds of op, in the order of reports.
func Kinds() []actor.Kind {
	return []actor.Kind{
		actor.Ping, actor.Ingest, actor.WriteDisk, actor.ReadDiskDigest, actor.ReadDiskData,
		actor.FillRAM, actor.ChurnRAM, actor.WalkRAM, actor.BurnCPU, actor.Dwell,
	}
}

// Load reads and validates a file.
func Load(path string) (*Script, error) {
	text, err := textfile.Read(path, maxBytes)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// LargestIngest is the size of the payload that a driver needs.
func (s *Script) LargestIngest() (largest Size) {
	for _, step := range s.Steps {
		largest = max(largest, step.LargestIngest())
	}
	return largest
}

// LargestIngest returns the size of the step's largest ingest, or 0 if it has none.
func (s Step) LargestIngest() (largest Size) {
	for _, op := range s.Ops {
		if op.Kind == actor.Ingest {
			largest = max(largest, Size(op.Size))
		}
	}
	return largest
}
