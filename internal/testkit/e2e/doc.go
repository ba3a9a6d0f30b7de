// Package e2e tests the built binary as a user would run it: real git, real
// commands and the real HTTP clients, against the scripted server of package modeltest.
//
// Seeded tests run a sample. TENON_TEST_FULL=1 runs them at full size.
package e2e
