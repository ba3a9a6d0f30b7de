// Tenon is a coding agent that can be left alone.
package main

import (
	"os"

	_ "github.com/tenon/tenon/cmd/tenon/firstgc"
	"github.com/tenon/tenon/internal/cli"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

func main() {
	proc.Init()
	os.Exit(cli.Main(os.Args[1:]))
}
