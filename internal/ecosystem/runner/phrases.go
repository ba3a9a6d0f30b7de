package runner

import (
	"math"
	"strings"
)

// pieceSize is the length of the pieces of a text that are looked up.
const pieceSize = 4

// phrases finds any of many phrases in a text, of which it reads only a piece here and there. The pieces are so close
// together that one of them lies inside any phrase that the text holds.
type phrases struct {
	all []string
	// stride is the distance between two pieces of a text that are read.
	stride int
	// byPiece lists the phrases that have a piece with that hash among their first stride pieces.
	byPiece [1 << 12][]string
}

func newPhrases(all []string) *phrases {
	p := &phrases{all: all, stride: math.MaxInt32}
	for _, phrase := range all {
		p.stride = min(p.stride, len(phrase)-pieceSize+1)
	}
	for _, phrase := range all {
		for at := range p.stride {
			hash := hashPiece(phrase[at:])
			p.byPiece[hash] = append(p.byPiece[hash], phrase)
		}
	}
	return p
}

// hashPiece hashes the piece that a text starts with, to 12 bits.
func hashPiece(text string) uint32 {
	const multiplier = 0x9e3779b1
	piece := uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24
	return piece * multiplier >> 20
}

// in reports whether the text holds one of the phrases.
func (p *phrases) in(text string) bool {
	if p.stride < 1 {
		return ContainsAny(text, p.all...) // one phrase is shorter than a piece
	}
	for at := p.stride - 1; at <= len(text)-pieceSize; at += p.stride {
		for _, phrase := range p.byPiece[hashPiece(text[at:])] {
			if strings.Contains(text[at-p.stride+1:min(len(text), at+len(phrase))], phrase) {
				return true
			}
		}
	}
	return false
}
