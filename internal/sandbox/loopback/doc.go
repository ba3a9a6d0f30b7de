// Package loopback keeps commands that share the host's network to their own listeners and a list of ports. It is for
// Linux hosts that allow no network namespace, and needs no privilege.
//
// Commands run under the seccomp program of Filter, which hands their socket calls to Supervise. There are two locks.
//
// First, the supervisor makes every IP socket itself, bound to the loopback device and with a locked packet filter. The
// kernel thus completes a TCP connection only with a listener of the same sandbox or with an allowed port, whatever
// address it reads.
//
// Second, the supervisor reads the address of each connect and send, and refuses those that lead outside. This gives
// TCP its errors, and is the only lock on outgoing UDP, and on Unix sockets where Landlock is too old to close them.
// The kernel reads the address again afterwards, so a program that sets out to get past this lock can. The supervisor
// cannot make those calls in the program's place, as that takes pidfd_getfd, which container runtimes refuse.
package loopback
