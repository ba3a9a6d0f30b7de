// Package ruby holds what tenon knows of Ruby.
package ruby

// Ecosystem is this package's entry in the table of ecosystems.
type Ecosystem struct{}
