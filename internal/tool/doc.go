// Package tool is what a model may do. It defines every tool once, in a file of its own, and does no I/O.
//
// To add a tool, write a file with its Definition, such as current_time.go, and add that to the table in table.go.
// The definition gives the name, what the model is told, the traits by which the rest of tenon treats it, and Run.
// Run reaches files, commands and the web only through a Workspace, which package toolbox implements.
//
// A tool with no Run, such as verdict, works on the state of a run. The engine answers it, in answerOwnTool.
//
// A model's mistake comes back as a failed result that says how to do better, never as a Go error.
package tool
