// Package shell holds what tenon knows of shell scripts, Makefiles and other task files.
package shell

// Ecosystem is this package's entry in the table of ecosystems.
type Ecosystem struct{}
