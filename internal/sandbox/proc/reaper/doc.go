// Package reaper is the process that stands between a Shell and its commands on Linux.
//
// It is the program itself, executed again. As a subreaper it inherits every
// orphan, so nothing a command starts can leave its tree. It takes commands and
// their output pipes over a socket, and when that socket closes, for whatever
// reason, it ends all its descendants and exits. It works the same as process 1
// of a pid namespace, given that namespace's /proc, and sets up a sandbox
// around itself when it is sent the Steps for one.
//
// The package takes over in its init function. Go initialises a package as soon
// as its imports allow, so it must import nothing that comes after syscall (not
// os, time, strings or fmt): then the rest of the program's packages never start.
package reaper
