// Package loopback keeps commands that share the host's network to their own listeners and a list of ports. It is for
// Linux hosts that allow no network namespace, and needs no privilege.
//
// Commands run under the seccomp program of Filter, which hands their socket calls to Supervise. There are two locks.
//
// First, the supervisor reads the address of each connect and send, and refuses those that lead outside. The kernel reads
// the address again afterwards, so a program that sets out to get past this lock can. The supervisor cannot make those
// calls in the program's place, as that takes pidfd_getfd, which container runtimes refuse.
//
// Second, the supervisor makes every IP socket itself, bound to the loopback device and with a locked packet filter. The
// kernel then completes a TCP connection only with a listener of the same sandbox or with an allowed port, whatever
// address it reads, and delivers no datagram from another machine. Some kernels refuse the filter for TCP; see FiltersTCP.
package loopback
