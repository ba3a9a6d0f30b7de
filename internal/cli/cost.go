package cli

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/price"
)

// costRow is the spending of one day, model or run, or of all.
type costRow struct {
	Day   string      `json:"day,omitempty"`
	Model string      `json:"model,omitempty"`
	Run   string      `json:"run,omitempty"`
	Calls int         `json:"calls"`
	Usage event.Usage `json:"usage"`
	// CostUSD is nil when part of the cost is unknown; KnownUSD is the rest.
	CostUSD  *float64 `json:"cost_usd"`
	KnownUSD float64  `json:"known_cost_usd"`
	// Unmetered counts the calls that reported no usage, and may have been billed besides.
	Unmetered int `json:"unmetered,omitempty"`
}

func (r *costRow) add(s event.Spend) {
	r.Calls += s.Calls
	r.Usage = r.Usage.Add(s.Usage)
	r.CostUSD = event.AddCost(r.CostUSD, s.CostUSD)
	r.Unmetered += s.Unmetered
	if s.CostUSD != nil {
		r.KnownUSD += *s.CostUSD
	}
}

// name returns the row's day, model or run. Only one of them is set.
func (r *costRow) name() string { return r.Day + r.Model + r.Run }

type costReport struct {
	costRow
	ByDay   []*costRow `json:"by_day"`
	ByModel []*costRow `json:"by_model"`
	ByRun   []*costRow `json:"by_run"`
}

func totalCosts(receipts []event.Receipt, since string) costReport {
	report := costReport{costRow{CostUSD: new(float64)}, []*costRow{}, []*costRow{}, []*costRow{}}
	index := map[costRow]*costRow{}
	add := func(rows *[]*costRow, key costRow, s event.Spend) {
		if index[key] == nil {
			row := key
			row.CostUSD = new(float64)
			index[key] = &row
			*rows = append(*rows, &row)
		}
		index[key].add(s)
	}
	for _, r := range receipts {
		for _, s := range r.Spending {
			if s.Day >= since {
				report.add(s)
				add(&report.ByDay, costRow{Day: s.Day}, s)
				add(&report.ByModel, costRow{Model: s.Model}, s)
				add(&report.ByRun, costRow{Run: r.Run}, s)
			}
		}
	}
	slices.SortFunc(report.ByDay, func(a, b *costRow) int { return strings.Compare(b.Day, a.Day) })
	slices.SortFunc(report.ByModel, func(a, b *costRow) int { return strings.Compare(a.Model, b.Model) })
	return report
}

func (a *app) costCommand() *cobra.Command {
	var since, by string
	cmd := &cobra.Command{
		Use:   "cost",
		Short: "Total what runs cost, by day (UTC), model and run",
		Args:  argumentCount(0, 0),
		RunE:  func(*cobra.Command, []string) error { return a.cost(since, strings.ToLower(by)) },
	}
	cmd.Flags().StringVar(&since, "since", "", "count from this `date` (YYYY-MM-DD) on")
	cmd.Flags().StringVar(&by, "by", "", "print only one `table`, whole: day, model or run")
	return cmd
}

func (a *app) cost(since, by string) error {
	if _, err := time.Parse(time.DateOnly, since); since != "" && err != nil {
		return fmt.Errorf("--since %q is not a date; write it as YYYY-MM-DD", since)
	}
	if !slices.Contains([]string{"", "day", "model", "run"}, by) {
		return fmt.Errorf("--by takes day, model or run, not %q", by)
	}
	receipts, _, err := a.listReceipts(0)
	if err != nil {
		return err
	}
	report := totalCosts(receipts, since)
	if a.json {
		return a.printJSON(report)
	}
	return a.printCosts(report, by)
}

func (a *app) printCosts(report costReport, by string) error {
	const shownRows = 15
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	line := func(name string, r *costRow) {
		cost := prose.Cost(r.CostUSD)
		if r.CostUSD == nil && r.KnownUSD > 0 {
			cost = price.Format(r.KnownUSD) + " + unknown"
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\t%s\t%s\n", prose.Line(name, 60), r.Calls, prose.Tokens(r.Usage.Input),
			prose.Tokens(r.Usage.CacheRead), prose.Tokens(r.Usage.CacheWrite), prose.Tokens(r.Usage.Output), cost)
	}
	for _, section := range []struct {
		name string
		rows []*costRow
	}{{"day", report.ByDay}, {"model", report.ByModel}, {"run", report.ByRun}} {
		if by != "" && by != section.name {
			continue
		}
		fmt.Fprintf(table, "%s\tCALLS\tINPUT\tCACHE READ\tCACHE WRITE\tOUTPUT\tCOST\n", strings.ToUpper(section.name))
		for i, row := range section.rows {
			if i == shownRows && by == "" {
				fmt.Fprintf(table, "(%d more: --by %s)\t\t\t\t\t\t\n", len(section.rows)-i, section.name)
				break
			}
			line(row.name(), row)
		}
		fmt.Fprintln(table, "\t\t\t\t\t\t")
	}
	line("total", &report.costRow)
	if report.Unmetered > 0 {
		fmt.Fprintf(table, "%s reported no usage and may have been billed too.\n", prose.Count(report.Unmetered, "call"))
	}
	return table.Flush()
}
