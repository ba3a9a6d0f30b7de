//go:build !linux

package bench

import "time"

// canMeasure says whether this system shows an actor's memory, and its CPU time while parked.
const canMeasure = false

func (g *sandboxedActor) memory() (Memory, error) { return Memory{}, nil }

func (g *sandboxedActor) cpuTime() time.Duration { return 0 }

func mayBeRunning(int) bool { return false }

func capacityAt(string) capacity { return capacity{} }
