// Package python holds what tenon knows of Python.
package python

// Ecosystem is this package's entry in the table of ecosystems.
type Ecosystem struct{}
