package textedit

// maxPairingCells bounds the table that pairs lines. Past it, the changed middle is paired by position.
const maxPairingCells = 1 << 20

// pairLines returns, for each new line, the index of an old one: the same line
// where it was kept, else the line that it replaces or follows. before is not empty.
func pairLines(before, after []string) []int {
	partners := keptLines(before, after)
	previous := -1
	for i := 0; i < len(after); i++ {
		if partners[i] >= 0 {
			previous = partners[i]
			continue
		}
		end := i
		for end < len(after) && partners[end] < 0 {
			end++
		}
		nextKept := len(before)
		if end < len(after) {
			nextKept = partners[end]
		}
		for ; i < end; i++ {
			previous = min(previous+1, nextKept-1)
			partners[i] = max(previous, 0)
		}
		i--
	}
	return partners
}

// keptLines returns, for each new line, its index among the old in a longest common subsequence, or -1.
func keptLines(before, after []string) []int {
	partners := make([]int, len(after))
	for i := range partners {
		partners[i] = -1
	}
	start := 0
	oldEnd := len(before)
	newEnd := len(after)
	for ; start < min(oldEnd, newEnd) && before[start] == after[start]; start++ {
		partners[start] = start
	}
	for start < min(oldEnd, newEnd) && before[oldEnd-1] == after[newEnd-1] {
		oldEnd--
		newEnd--
		partners[newEnd] = oldEnd
	}
	before = before[start:oldEnd]
	after = after[start:newEnd]
	if int64(len(before))*int64(len(after)) > maxPairingCells {
		return partners
	}
	common := commonLengths(before, after)
	for i, j := 0, 0; i < len(before) && j < len(after); {
		switch {
		case before[i] == after[j]:
			partners[start+j] = start + i
			i++
			j++
		case common(i+1, j) >= common(i, j+1):
			i++
		default:
			j++
		}
	}
	return partners
}

// commonLengths returns a lookup of how many lines a[i:] and b[j:] have in common, in order.
func commonLengths(a, b []string) func(i, j int) int32 {
	width := len(b) + 1
	table := make([]int32, (len(a)+1)*width)
	at := func(i, j int) int32 { return table[i*width+j] }
	for i := len(a) - 1; i >= 0; i-- {
		for j := len(b) - 1; j >= 0; j-- {
			if a[i] == b[j] {
				table[i*width+j] = at(i+1, j+1) + 1
			} else {
				table[i*width+j] = max(at(i+1, j), at(i, j+1))
			}
		}
	}
	return at
}
