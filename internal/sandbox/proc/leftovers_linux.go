package proc

func (l *reaperLauncher) hasLeftovers() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.link != nil && !l.link.isGone() && !l.link.isIdle()
}
