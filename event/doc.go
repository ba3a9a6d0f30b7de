// Package event is tenon's vocabulary: the events that a run stores and prints,
// and the messages, usage counts and receipts that they carry.
package event
