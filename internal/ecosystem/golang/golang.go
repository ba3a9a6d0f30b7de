// Package golang holds what tenon knows of Go.
package golang

// Ecosystem is this package's entry in the table of ecosystems.
type Ecosystem struct{}
