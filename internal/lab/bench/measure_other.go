//go:build !linux

package bench

import "time"

// measures says whether this system shows an actor's memory, and its CPU time while parked.
const measures = false

func (g *guest) memory() (Memory, error) { return Memory{}, nil }

func (g *guest) cpuTime() time.Duration { return 0 }

func mayBeRunning(int) bool { return false }

func roomIn(string) room { return room{} }
