package proc

// HasLeftovers reports whether a process that a command started may still be running.
func (s *Shell) HasLeftovers() bool {
	l, canTell := s.launcher.(interface{ hasLeftovers() bool })
	return !canTell || l.hasLeftovers()
}
