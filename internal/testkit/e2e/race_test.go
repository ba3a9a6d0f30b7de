//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// detectsRaces reports whether the binary under test is to be built with the race detector.
func detectsRaces() bool { return os.Getenv("TENON_TEST_RACE") != "" }

// raceOptions has each process write its reports to a file at once. Exit codes would miss those that are killed, or run in the background.
func raceOptions(dir string) string {
	return "GORACE=atexit_sleep_ms=0 exitcode=0 log_path=" + filepath.Join(dir, "race")
}

// checkRaceReports returns every report that a process has written.
func checkRaceReports(dir string) error {
	files, err := filepath.Glob(filepath.Join(dir, "race.*"))
	for _, file := range files {
		report, unreadable := os.ReadFile(file)
		err = errors.Join(err, unreadable, fmt.Errorf("the binary has a data race:\n%s", report))
	}
	return err
}
