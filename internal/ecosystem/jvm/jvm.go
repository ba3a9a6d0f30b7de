// Package jvm holds what tenon knows of Java and Kotlin, with Maven and Gradle.
package jvm

// Ecosystem is this package's entry in the table of ecosystems.
type Ecosystem struct{}
