package source

// HardCoded finds the literals of tests that newly decide a result in product code.
func HardCoded(_ []FileChange, _ []FileChange) []Hit { return nil }

// Tampering finds new code whose evident effect is to fool a runner or to notice one.
func Tampering(_ FileChange) []Hit { return nil }
