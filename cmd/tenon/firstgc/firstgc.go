// Package firstgc puts off the first garbage collection until the heap has the size that a run soon reaches anyway. Go would
// collect several times before a run's first request, and find little. It is a package so that it is initialised early.
package firstgc

import (
	"os"
	"runtime"
	"runtime/debug"
)

// percent makes the first collection come at 8 MB instead of 4.
const percent = 200

func init() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(percent)
	// The first collection finds this garbage.
	runtime.AddCleanup(new(*byte), func(usual int) { debug.SetGCPercent(usual) }, usual)
}
