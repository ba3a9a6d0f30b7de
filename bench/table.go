//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"
)

// The columns. Less is better in each but the last.
const (
	startMS = iota
	turnMS
	lateTurnMS
	peakMiB
	privateMiB
	firstKB
	inputUSD
	lateKB
	columns
)

// row has a 0 where nothing was measured.
type row struct {
	agent
	figures [columns]float64
}

func measure(a agent, folders string, repeats int, long bool) (row, error) {
	r := row{agent: a}
	s, err := newSite(a, folders)
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(s.root)
	// Some unpack themselves or fill a cache at their first start.
	if _, err := s.try(work{turns: 2}); err != nil {
		return r, err
	}
	if err := r.measureShort(s, repeats); err != nil || !long {
		return r, err
	}
	late, lateErr := s.try(work{turns: 500, bytes: 500, whole: true})
	if lateErr == nil {
		r.figures[lateTurnMS] = mean(late.turns[480:])
		r.figures[lateKB] = float64(late.lastBytes) / 1000
	}
	bulky, bulkyErr := s.try(work{turns: 150, bytes: 2000})
	if bulkyErr == nil {
		r.figures[inputUSD] = inputCost(bulky)
	}
	if err := errors.Join(lateErr, bulkyErr); err != nil && !a.isTenon() {
		fmt.Fprintf(os.Stderr, "%s is left out of the long work: %v\n", a.name, err)
	} else if err != nil {
		return r, err
	}
	return r, nil
}

func (r *row) measureShort(s *site, repeats int) error {
	samples := map[int][]float64{}
	for range repeats {
		t, err := s.try(work{turns: 50})
		if err != nil {
			return err
		}
		for column, value := range map[int]float64{
			startMS: mean([]time.Duration{t.start}), turnMS: mean(t.turns), firstKB: float64(t.firstBytes) / 1000,
			peakMiB: t.memory.peak, privateMiB: t.memory.private,
		} {
			samples[column] = append(samples[column], value)
		}
	}
	for column, values := range samples {
		slices.Sort(values)
		r.figures[column] = values[len(values)/2]
	}
	return nil
}

func mean(times []time.Duration) (ms float64) {
	for _, t := range times {
		ms += t.Seconds() * 1000 / float64(len(times))
	}
	return ms
}

// inputCost has one price for all: $3 a million tokens, a tenth of that to read the cache, and a quarter more to write it.
func inputCost(t trial) (usd float64) {
	for _, r := range t.requests {
		usd += 3e-6 * (float64(r.Usage.Input) + 0.1*float64(r.Usage.CacheRead) + 1.25*float64(r.Usage.CacheWrite))
	}
	return usd
}

func printTable(w io.Writer, rows []row) {
	fmt.Fprintln(w, "| Agent | Start, ms | A turn, ms | Turn 500, ms | Peak, MiB | Private, MiB | First request, KB | Input of 150 turns, $ | Request 500, KB |")
	fmt.Fprintln(w, "|---|---|---|---|---|---|---|---|---|")
	digits := [columns]int{turnMS: 1, lateTurnMS: 1, firstKB: 1, inputUSD: 2}
	var best [columns]float64
	for _, r := range rows {
		printRow(w, r.name, r.figures, digits)
		for column, value := range r.figures[:lateKB] {
			if !r.isTenon() && value > 0 && (best[column] == 0 || value < best[column]) {
				best[column] = value
			}
		}
	}
	for _, r := range rows {
		var shares [columns]float64
		for column, peer := range best {
			digits[column] = 2
			if peer > 0 {
				shares[column] = r.figures[column] / peer
			}
		}
		if r.isTenon() {
			printRow(w, r.name+" / best peer", shares, digits)
		}
	}
}

func printRow(w io.Writer, name string, figures [columns]float64, digits [columns]int) {
	fmt.Fprint(w, "| ", name, " |")
	for column, value := range figures {
		if value > 0 {
			fmt.Fprintf(w, " %.*f", digits[column], value)
		}
		fmt.Fprint(w, " |")
	}
	fmt.Fprintln(w)
}
