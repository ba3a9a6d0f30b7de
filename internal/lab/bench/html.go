package bench

import (
	"fmt"
	"html"
	"strings"

	"github.com/tenon/tenon/internal/report/prose"
)

const pageHead = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.3rem } h2 { font-size: 1.1rem; margin: 2rem 0 .3rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15rem 1.5rem .15rem 0; border-bottom: 1px solid #8884; text-align: left; overflow-wrap: anywhere }
.numbers :is(th, td):not(:first-child) { text-align: right }
.notice { border-left: 4px solid #e69f00; padding-left: .7rem }
svg { width: 100% } text { fill: currentColor; font-size: 12px } line { stroke: #8884 }
i { display: inline-block; width: .8em; height: .8em; margin: 0 .3em 0 1em; background: var(--c) }
rect, path { fill: var(--c) }
.parked { --c: #8884 } .idle { --c: #888 } .wake { --c: #e69f00 } .park { --c: #cc79a7 } .digest { --c: #009e73 }
.step, .private { --c: #0072b2 } .cached { --c: #56b4e9 } .failed { --c: #d55e00 }
</style>
`

// page is HTML in the making.
type page struct{ strings.Builder }

// add escapes every argument that is text, so that only its format is markup.
func (p *page) add(format string, args ...any) {
	for i, arg := range args {
		if text, isText := arg.(string); isText {
			args[i] = html.EscapeString(prose.Plain(text))
		}
	}
	fmt.Fprintf(p, format, args...)
}

// HTML is the report as one page, which has no script and loads nothing.
func (r *Report) HTML() string {
	p := new(page)
	p.WriteString(pageHead)
	p.add("<title>%s, mode %s</title>\n<h1>%s</h1>\n", r.Name, r.Mode, r.headline())
	for _, warning := range r.Warnings {
		p.add("<p class=notice><b>Warning:</b> %s</p>\n", warning)
	}
	p.table("facts", nil, r.facts())
	p.add("<h2>Timeline</h2>\n")
	if r.timeline.cut {
		p.add("<p>The plots show the first %.1f of %.1f seconds.</p>\n", r.timeline.end.Seconds(), r.WallSeconds)
	}
	p.plotTimeline(r.timeline, r.Sessions)
	if r.Footprint != nil {
		p.add("<h2>Memory of all actors</h2>\n<p>It is measured after each op, digest, park and think, and drawn level until the next.</p>\n")
		p.plotMemory(r.timeline)
	}
	latency := r.latencyTable()
	work := r.workTable()
	p.add("<h2>Latency</h2>\n")
	p.table("numbers", latency[0], latency[1:])
	p.add("<h2>Ops</h2>\n")
	p.table("numbers", work[0], work[1:])
	var steps [][]string
	for _, step := range r.Script.Steps {
		steps = append(steps, []string{step.Name, step.Think.String(), prose.Line(step.Agent, 500)})
	}
	p.add("<h2>Script</h2>\n")
	p.table("script", []string{"STEP", "THINK", "AGENT"}, steps)
	p.add("</html>\n")
	return p.String()
}

func (p *page) table(class string, head []string, rows [][]string) {
	p.add(`<table class="%s">`, class)
	row := func(cellFormat string, cells []string) {
		p.add("\n<tr>")
		for _, cell := range cells {
			p.add(cellFormat, cell)
		}
	}
	if head != nil {
		row("<th>%s</th>", head)
	}
	for _, cells := range rows {
		row("<td>%s</td>", cells)
	}
	p.add("\n</table>\n")
}
