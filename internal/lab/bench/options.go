package bench

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/lab/bench/actor"
	"github.com/tenon/tenon/internal/lab/bench/script"
)

// What becomes of an actor between steps.
const (
	// Suspend writes its state to the disk and ends its process.
	Suspend = "suspend"
	// Pause stops its process, which keeps its memory.
	Pause = "pause"
	// None leaves it running.
	None = "none"
)

// How a parked actor is woken.
const (
	// Implicit leaves it to the ping, whose time then includes the wake.
	Implicit = "implicit"
	// Explicit resumes it first.
	Explicit = "explicit"
)

// The limits of a benchmark.
const (
	maxSessions   = 1000
	maxLaps       = 100_000
	maxThinkScale = 1000
	// maxPayload bounds what the driver itself holds in memory.
	maxPayload script.Size = 1 << 30
)

// Options say how a script is played. Errors call them by their flags.
type Options struct {
	Script *script.Script `json:"-"`

	Mode       string  `json:"mode"`
	Wake       string  `json:"wake"`
	Sessions   int     `json:"sessions"`
	Laps       int     `json:"laps"`
	ThinkScale float64 `json:"think_scale"`
	Seed       int64   `json:"seed"`
	// ActorMemory is 0 for no limit.
	ActorMemory script.Size `json:"actor_memory_bytes"`
	// ParkAfter holds step numbers, from 1. Empty means every step.
	ParkAfter []int `json:"park_after,omitempty"`
}

// Check refuses options that are wrong, or that the script or this system rules out. It lowers the
// case of Mode and Wake, and gives ThinkScale its default.
func (o *Options) Check() error {
	o.Mode = strings.ToLower(o.Mode)
	o.Wake = strings.ToLower(o.Wake)
	o.ThinkScale = cmp.Or(o.ThinkScale, 1)
	s := o.Script
	switch {
	case o.Mode != Suspend && o.Mode != Pause && o.Mode != None:
		return fmt.Errorf("--mode takes suspend, pause or none, not %q", o.Mode)
	case o.Wake != Implicit && o.Wake != Explicit:
		return fmt.Errorf("--wake takes implicit or explicit, not %q", o.Wake)
	case o.Sessions < 1 || o.Sessions > maxSessions:
		return fmt.Errorf("--sessions takes 1 to %d, not %d", maxSessions, o.Sessions)
	case o.Laps < 1 || o.Laps > maxLaps:
		return fmt.Errorf("--laps takes 1 to %d, not %d", maxLaps, o.Laps)
	case !(o.ThinkScale > 0 && o.ThinkScale <= maxThinkScale):
		return fmt.Errorf("--think-scale takes 0 to %d, not %v", maxThinkScale, o.ThinkScale)
	case o.ActorMemory != 0 && o.ActorMemory < s.MinActorMemory:
		return fmt.Errorf("--actor-memory %v is below the script's min_actor_memory of %v; raise it", o.ActorMemory, s.MinActorMemory)
	case len(o.ParkAfter) > 0 && o.Mode == None:
		return errors.New("--mode none never parks; drop --park-after, or pick another mode")
	}
	for i, step := range s.Steps {
		if size := step.LargestIngest(); size > maxPayload {
			return fmt.Errorf("step %d (%s): an ingest of %v is above the limit of %v; split it over several keys", i+1, step.Name, size, maxPayload)
		}
	}
	for _, number := range o.ParkAfter {
		if number < 1 || number > len(s.Steps) {
			return fmt.Errorf("--park-after names step %d, but the script's steps are 1 to %d", number, len(s.Steps))
		}
	}
	return o.checkSystem(runtime.GOOS)
}

func (o *Options) checkSystem(system string) error {
	switch {
	case system == "linux":
		return nil
	case system == "windows" && o.Mode != None:
		return fmt.Errorf("--mode %s does not work on Windows; use --mode none, or run tenon under WSL 2", o.Mode)
	case o.Mode == Suspend:
		return errors.New("--mode suspend needs Linux, where a file's pages can be dropped from memory; use --mode pause or none")
	case o.ActorMemory != 0:
		return errors.New("--actor-memory needs Linux, where an actor's memory is measured; leave it out")
	}
	// Other systems' file names usually ignore case.
	spellings := map[string]string{}
	for _, step := range o.Script.Steps {
		for _, op := range step.Ops {
			if op.Kind != actor.Ingest && op.Kind != actor.WriteDisk {
				continue
			}
			folded := strings.ToLower(op.Key)
			spellings[folded] = cmp.Or(spellings[folded], op.Key)
			if spellings[folded] != op.Key {
				return fmt.Errorf("the keys %q and %q may be one file on this system; rename one of them", spellings[folded], op.Key)
			}
		}
	}
	return nil
}

func (o *Options) parksAfter(step int) bool {
	return o.Mode != None && (len(o.ParkAfter) == 0 || slices.Contains(o.ParkAfter, step))
}

// capacity is what a machine has for actors. A figure that is not known is 0.
type capacity struct {
	disk, memory float64
	// memoryFS names the state folder's file system, if that keeps its files in memory.
	memoryFS string
}

// checkCapacity refuses what would fill the disk or the memory.
func (o *Options) checkCapacity(stateDir string) (warnings []string, err error) {
	has := capacityAt(stateDir)
	memory := float64(o.Sessions) * float64(o.Script.RAM)
	disk := float64(o.Sessions) * float64(o.Script.Files)
	if o.Mode == Suspend {
		// The arrays are then files too.
		disk += memory
		memory = 0
	}
	if has.memoryFS != "" {
		memory += disk
	}
	switch {
	case has.disk > 0 && disk > has.disk:
		return nil, fmt.Errorf("the actors need %s in %s, which has %s free; lower --sessions, or set TENON_HOME to a folder with more room", mebibytes(disk), stateDir, mebibytes(has.disk))
	case has.memory > 0 && memory > has.memory:
		return nil, fmt.Errorf("the actors need %s of memory, and this machine has %s; lower --sessions, or use --mode suspend with TENON_HOME on a disk", mebibytes(memory), mebibytes(has.memory))
	case has.memoryFS != "" && o.Mode == Suspend:
		warnings = append(warnings, fmt.Sprintf("%s is on %s, which keeps files in memory, so a suspended actor cannot give its memory back; set TENON_HOME to a folder on a disk", stateDir, has.memoryFS))
	}
	return warnings, nil
}
