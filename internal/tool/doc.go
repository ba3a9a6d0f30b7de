// Package tool is what a model may do in a workspace. A model's mistake comes
// back as a failed result that says how to do better, never as a Go error.
package tool
