package bench

import (
	"math"
	"time"
)

// The plots' measures, in the units of their view boxes.
const (
	plotLeft, plotWidth = 80.0, 890.0
	plotTop, axisHeight = 10.0, 24.0
	memoryHeight        = 200.0
	// rowHeight shrinks for many sessions, until all fit in timelineHeight.
	rowHeight, timelineHeight = 28.0, 600.0
	// A session's row lower than labelHeight has no name, and a span narrower than thinnest is widened to be seen.
	labelHeight, thinnest = 12.0, 0.7
)

func (t timeline) x(at time.Duration) float64 {
	return plotLeft + plotWidth*float64(at)/float64(max(t.end, 1))
}

// tickStep is 1, 2 or 5 times a power of ten, and gives an axis of that length at most eight parts.
func tickStep(length float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(length/8)))
	for _, factor := range []float64{1, 2, 5} {
		if length/(factor*power) <= 8 {
			return factor * power
		}
	}
	return 10 * power
}

// openPlot begins a plot with its legend and its axis of time. Each name in the legend is also a CSS class.
func (p *page) openPlot(t timeline, label string, height float64, legend ...string) {
	p.add("<p>")
	for _, name := range legend {
		p.add(`<i class="%s"></i>%[1]s`, name)
	}
	p.add("</p>\n"+`<svg role="img" aria-label="%s" viewBox="0 0 1000 %.0f">`+"\n", label, plotTop+height+axisHeight)
	seconds := max(t.end, time.Millisecond).Seconds()
	for i, step := 0.0, tickStep(seconds); i*step <= seconds; i++ {
		x := t.x(time.Duration(i * step * float64(time.Second)))
		bottom := plotTop + height
		p.add(`<line x1="%.1f" x2="%.1f" y1="%.0f" y2="%.0f"/>`, x, x, plotTop, bottom+4)
		p.add(`<text x="%.1f" y="%.0f" text-anchor="middle">%.6g s</text>`+"\n", x, bottom+18, i*step)
	}
}

func (p *page) plotTimeline(t timeline, sessions int) {
	row := min(rowHeight, timelineHeight/float64(sessions))
	p.openPlot(t, "What each session did when", row*float64(sessions), "parked", "idle", "wake", "digest", "step", "park", "failed")
	for i := 0; i < sessions && row >= labelHeight; i++ {
		p.add(`<text x="%.0f" y="%.1f" text-anchor="end">session %d</text>`+"\n", plotLeft-8, plotTop+row*(float64(i)+0.45)+4, i+1)
	}
	for _, s := range t.spans {
		p.add(`<rect class="%s" x="%.2f" y="%.2f" width="%.2f" height="%.2f"><title>%s: %.2f ms</title></rect>`+"\n",
			s.class(), t.x(s.from), plotTop+row*float64(s.session), max(t.x(s.took)-plotLeft, thinnest), row*0.9, s.name, s.took.Seconds()*1000)
	}
	p.add("</svg>\n")
}

func (s span) class() string {
	if s.failed {
		return "failed"
	}
	switch s.name {
	case spanParked:
		return "parked"
	case spanIdle:
		return "idle"
	case rowCreate, rowResume, rowWake:
		return "wake"
	case rowDigestBefore, rowDigestAfter:
		return "digest"
	case rowSuspend, rowPause:
		return "park"
	}
	return "step"
}

// plotMemory draws the memory of all actors, with each measurement level until the next.
func (p *page) plotMemory(t timeline) {
	const mebibyte = 1 << 20
	peak := 1.0
	for _, pt := range t.points {
		peak = max(peak, float64(pt.total)/mebibyte)
	}
	step := tickStep(peak)
	ticks := math.Ceil(peak / step)
	y := func(mebibytes float64) float64 { return plotTop + memoryHeight*(1-mebibytes/(ticks*step)) }
	p.openPlot(t, "Memory over time", memoryHeight, "private", "cached")
	for i := 0.0; i <= ticks; i++ {
		p.add(`<line x1="%.0f" x2="%.0f" y1="%.1f" y2="%.1f"/>`, plotLeft, plotLeft+plotWidth, y(i*step), y(i*step))
		p.add(`<text x="%.0f" y="%.1f" text-anchor="end">%.6g MiB</text>`+"\n", plotLeft-8, y(i*step)+4, i*step)
	}
	area := func(class string, bytes func(point) int64) {
		p.add(`<path class="%s" d="M%.0f %.0f`, class, plotLeft, y(0))
		for _, pt := range t.points {
			p.add("H%.1fV%.1f", t.x(pt.at), y(float64(bytes(pt))/mebibyte))
		}
		p.add(`V%.0fZ"/>`+"\n", y(0))
	}
	area("cached", func(pt point) int64 { return pt.total })
	area("private", func(pt point) int64 { return pt.private })
	p.add("</svg>\n")
}
