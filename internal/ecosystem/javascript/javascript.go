// Package javascript holds what tenon knows of JavaScript and TypeScript.
package javascript

// Ecosystem is this package's entry in the table of ecosystems.
type Ecosystem struct{}
