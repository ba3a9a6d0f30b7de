package textedit

import "math/bits"

// Similarity rates how alike two short texts are, from 0 for nothing shared to 1.
func Similarity(a, b string) float64 {
	f := fingerprintOf(a)
	g := fingerprintOf(b)
	return f.similarity(&g)
}

// fingerprint is the set of a text's byte pairs, hashed to bits, for a quick rough comparison.
type fingerprint [8]uint64

// fingerprintOf ignores whitespace and the case of ASCII letters.
func fingerprintOf(s string) fingerprint {
	var f fingerprint
	var previous uint32
	for i := range len(s) {
		if s[i] <= ' ' {
			continue
		}
		current := uint32(s[i] | 0x20)
		bit := (previous<<8 | current) * 2654435761 >> 23
		f[bit/64] |= 1 << (bit % 64)
		previous = current
	}
	return f
}

// similarity runs from 0, for nothing shared, to 1.
func (f *fingerprint) similarity(g *fingerprint) float64 {
	shared, total := 0, 0
	for i := range f {
		shared += bits.OnesCount64(f[i] & g[i])
		total += bits.OnesCount64(f[i]) + bits.OnesCount64(g[i])
	}
	if total == 0 {
		return 0
	}
	return 2 * float64(shared) / float64(total)
}
