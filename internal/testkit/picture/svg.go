package main

import (
	"fmt"
	"html"
	"regexp"
	"strings"
)

// The sizes of the picture, in pixels.
const (
	fontSize   = 13
	cellWidth  = 8
	lineHeight = 18
	border     = 16
)

const styles = `text{fill:#e6edf3;white-space:pre}.c1{font-weight:bold}.c2{fill:#9198a1}` +
	`.c31{fill:#ff7b72}.c32{fill:#56d364}.c33{fill:#e3b341}.c36{fill:#56d4dd}`

// pieces matches a colour code, or the text up to the next.
var pieces = regexp.MustCompile("\x1b\\[([0-9;]*)m|[^\x1b]+")

// draw turns a screen with colour codes into SVG.
func draw(screen string) string {
	lines := strings.Split(screen, "\n")
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-size="%d" xml:space="preserve"`,
		columns*cellWidth+2*border, len(lines)*lineHeight+2*border, fontSize)
	svg.WriteString(` font-family="ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace">` + "\n")
	svg.WriteString("<style>" + styles + "</style>\n" + `<rect width="100%" height="100%" rx="8" fill="#0d1117"/>` + "\n")
	var look pen
	for i, line := range lines {
		fmt.Fprintf(&svg, `<text x="%d" y="%d">`, border, border+fontSize+i*lineHeight)
		for _, piece := range pieces.FindAllStringSubmatch(line, -1) {
			if strings.HasPrefix(piece[0], "\x1b") {
				look.change(piece[1])
			} else {
				fmt.Fprintf(&svg, `<tspan class="%s">%s</tspan>`, strings.TrimSpace(look.weight+" "+look.colour), html.EscapeString(piece[0]))
			}
		}
		svg.WriteString("</text>\n")
	}
	return svg.String() + "</svg>\n"
}

// pen has the classes in styles that the next text gets.
type pen struct{ weight, colour string }

func (p *pen) change(codes string) {
	for code := range strings.SplitSeq(codes, ";") {
		switch code {
		case "", "0":
			*p = pen{}
		case "1", "2":
			p.weight = "c" + code
		case "31", "32", "33", "36":
			p.colour = "c" + code
		case "39":
			p.colour = ""
		}
	}
}
