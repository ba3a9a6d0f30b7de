// Package rust holds what tenon knows of Rust.
package rust

// Ecosystem is this package's entry in the table of ecosystems.
type Ecosystem struct{}
