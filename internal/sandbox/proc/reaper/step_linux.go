package reaper

import "strconv"

// Op is what a Step does.
type Op uint8

const (
	// Bind shows Source at Path with the mount attributes in Flags. Source is
	// looked up before any step runs, so an earlier step may cover it or make it read-only.
	Bind Op = iota + 1
	// Mount puts a new file system of type Source at Path, with mount(2)'s Flags and Data.
	Mount
	// Seal makes the mount at Path read-only, and with AT_RECURSIVE in Flags all below it.
	Seal
	// Symlink makes Path a link to Source.
	Symlink
	// RaiseLoopback brings up the loopback interface.
	RaiseLoopback
	// Listen4 opens the loopback's TCP port Flags and hands the socket to the parent.
	Listen4
	// Listen6 does the same for IPv6.
	Listen6
	// Permit adds the Landlock rights in Flags, for all beneath Path, to the ruleset that came with the steps.
	Permit
	// KeepOnly gives up, for good, every capability but those in the mask Flags.
	KeepOnly
	// Enforce puts commands under the ruleset. It must follow KeepOnly.
	Enforce
	// Overlay shows Source at Path, and sends writes to the folder Data. Both are looked up as for Bind.
	Overlay
	// Filter puts commands under the seccomp program Data, and hands the descriptor of its notices to the parent. Flags
	// is the number of the seccomp call, which package syscall lacks. No step that opens a socket may follow.
	Filter
)

// Step is one part of confining a reaper, and so all its commands.
type Step struct {
	Op                 Op
	Source, Path, Data string
	Flags              uint64
	// Optional passes over a path or an address that does not exist. Otherwise a missing mount point is made.
	Optional bool
}

// String describes the step for an error message.
func (s Step) String() string {
	switch s.Op {
	case Bind, Mount, Overlay:
		return "mount " + s.Source + " at " + s.Path
	case Seal:
		return "make " + s.Path + " read-only"
	case Symlink:
		return "link " + s.Path
	case RaiseLoopback:
		return "bring up the loopback"
	case Listen4, Listen6:
		return "listen on port " + strconv.FormatUint(s.Flags, 10)
	case Filter:
		return "install a seccomp filter"
	case KeepOnly:
		return "drop capabilities"
	}
	return "apply Landlock"
}

// EncodeSteps returns the body of a Confine message.
func EncodeSteps(steps []Step) []byte {
	var body []byte
	for _, s := range steps {
		var optional byte
		if s.Optional {
			optional = 1
		}
		body = append(body, byte(s.Op), optional)
		body = appendWord(body, uint32(s.Flags))
		body = appendWord(body, uint32(s.Flags>>32))
		for _, text := range [...]string{s.Source, s.Path, s.Data} {
			body = append(appendWord(body, uint32(len(text))), text...)
		}
	}
	return body
}

func decodeSteps(body []byte) []Step {
	var steps []Step
	for len(body) > 0 {
		s := Step{Op: Op(body[0]), Optional: body[1] == 1, Flags: uint64(word(body[2:])) | uint64(word(body[6:]))<<32}
		body = body[10:]
		for _, text := range [...]*string{&s.Source, &s.Path, &s.Data} {
			end := 4 + word(body)
			*text = string(body[4:end])
			body = body[end:]
		}
		steps = append(steps, s)
	}
	return steps
}
