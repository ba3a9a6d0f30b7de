//go:build linux

// Bench runs tenon and its peers in turn through the same scripted work on loopback, and prints a Markdown table.
// Start it with bench/run. Each agent gets a temporary home and a made-up key, and is never looked for on PATH.
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
)

func main() {
	folders := flag.String("path", "", "the `folders` that hold the agents, as in PATH")
	only := flag.String("only", "", "measure only these `agents`, with commas between")
	repeats := flag.Int("repeats", 3, "`times` that the short work is done, of which the median counts")
	long := flag.Bool("long", true, "also do the work of 500 and of 150 turns")
	flag.Parse()
	var rows []row
	failed := false
	for _, a := range agents() {
		if *only != "" && !slices.Contains(strings.Split(*only, ","), a.name) {
			continue
		}
		fmt.Fprintln(os.Stderr, "Measuring", a.name)
		r, err := measure(a, *folders, *repeats, *long)
		if err != nil {
			failed = true
			fmt.Fprintf(os.Stderr, "%s: %v\n", a.name, err)
		}
		rows = append(rows, r)
	}
	printTable(os.Stdout, rows)
	if failed {
		os.Exit(1)
	}
}
