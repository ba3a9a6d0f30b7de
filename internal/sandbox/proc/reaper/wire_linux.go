package reaper

import "syscall"

// Kind says what a Message asks or reports.
type Kind uint32

const (
	// Start asks for a command. Its output and error pipes travel with it, and then its input pipe if it has one.
	Start Kind = iota + 1
	// End asks for a command's whole tree to be ended.
	End
	// Exited reports a command's wait status.
	Exited
	// Failed reports the errno of a command that could not start.
	Failed
	// Ended answers End once the tree is gone.
	Ended
	// Confine carries Steps, and their Landlock ruleset if they have one. It comes first or never.
	// It is answered by Confined, or by Failed with the step's index as its ID.
	Confine
	// Listening carries a socket that a Step opened.
	Listening
	// Confined reports that every Step is done.
	Confined
	// Started reports the pid of a command that has an input pipe.
	Started
	// Terminate asks for SIGTERM to be sent to a command's process group.
	Terminate
	// Count asks whether any process of any command is left. It is answered by Counted, with a Value of 1 if so.
	Count
	// Counted answers Count.
	Counted
	// Filtering carries the descriptor on which a seccomp filter's notices arrive.
	Filtering
)

// Message is one frame on the socket. ID names the command.
type Message struct {
	Kind      Kind
	ID, Value uint32
	// Body is an encoded Command for Start, the Shell's tag for End, and encoded Steps for Confine.
	Body []byte
}

// HeaderSize is the size of a frame before its body. Reports have no body.
const HeaderSize = 16

// Encode returns the frame.
func (m Message) Encode() []byte {
	frame := make([]byte, 0, HeaderSize+len(m.Body))
	for _, n := range [...]uint32{uint32(m.Kind), m.ID, m.Value, uint32(len(m.Body))} {
		frame = appendWord(frame, n)
	}
	return append(frame, m.Body...)
}

// DecodeHeader returns a message whose Body has the right length and is still to be filled.
func DecodeHeader(header [HeaderSize]byte) Message {
	return Message{Kind: Kind(word(header[0:])), ID: word(header[4:]), Value: word(header[8:]), Body: make([]byte, word(header[12:]))}
}

// Command is a program to start. Args[0] is its absolute path.
type Command struct {
	Dir       string
	Args, Env []string
}

// Encode returns the body of a Start message.
func (c Command) Encode() []byte {
	body := make([]byte, 0, 4<<10)
	for _, list := range [...][]string{{c.Dir}, c.Args, c.Env} {
		body = appendWord(body, uint32(len(list)))
		for _, s := range list {
			body = append(appendWord(body, uint32(len(s))), s...)
		}
	}
	return body
}

// decodeCommand reads what Command.Encode wrote. It trusts its input, since only the process that started this one has
// the socket.
func decodeCommand(body []byte) Command {
	text := string(body)
	at := 0
	nextWord := func() int {
		at += 4
		return int(word(body[at-4:]))
	}
	var lists [3][]string
	for i := range lists {
		lists[i] = make([]string, nextWord())
		for j := range lists[i] {
			size := nextWord()
			lists[i][j] = text[at : at+size]
			at += size
		}
	}
	return Command{Dir: lists[0][0], Args: lists[1], Env: lists[2]}
}

func appendWord(b []byte, n uint32) []byte {
	return append(b, byte(n), byte(n>>8), byte(n>>16), byte(n>>24))
}

func word(b []byte) uint32 {
	return uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 | uint32(b[3])<<24
}

// receive reads one message and the descriptors sent with it. It reports false once the socket has closed.
func receive(socket int) (m Message, fds []int, ok bool) {
	var header [HeaderSize]byte
	if !receiveFull(socket, header[:], &fds) {
		return m, nil, false
	}
	m = DecodeHeader(header)
	ok = receiveFull(socket, m.Body, &fds)
	return m, fds, ok
}

func receiveFull(socket int, buf []byte, fds *[]int) bool {
	control := make([]byte, syscall.CmsgSpace(3*4))
	for len(buf) > 0 {
		n, controlSize, _, _, err := syscall.Recvmsg(socket, buf, control, syscall.MSG_CMSG_CLOEXEC)
		if errnoOf(err) == syscall.EINTR {
			continue
		}
		if err != nil || n == 0 {
			return false
		}
		messages, _ := syscall.ParseSocketControlMessage(control[:controlSize])
		for i := range messages {
			received, _ := syscall.ParseUnixRights(&messages[i])
			*fds = append(*fds, received...)
		}
		buf = buf[n:]
	}
	return true
}

// report sends a message with no body. A failure means the socket has closed, which receive sees too.
// Unlike sendmsg, a sendto with no address does not wait for a seccomp filter's supervisor.
func report(socket int, m Message) {
	for errnoOf(syscall.Sendto(socket, m.Encode(), syscall.MSG_NOSIGNAL, nil)) == syscall.EINTR {
		continue
	}
}

func errnoOf(err error) syscall.Errno {
	errno, _ := err.(syscall.Errno) //nolint:errorlint // package syscall never wraps
	return errno
}
