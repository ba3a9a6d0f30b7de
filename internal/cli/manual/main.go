// Manual writes tenon's man pages and shell completions into a folder, for a release. It is no part of the product.
//
//	go run ./internal/cli/manual FOLDER
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/tenon/tenon/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: go run ./internal/cli/manual FOLDER")
		os.Exit(2)
	}
	root := cli.Commands()
	dir := os.Args[1]
	if err := errors.Join(writeCompletions(root, filepath.Join(dir, "completions")), writePages(root, filepath.Join(dir, "man"))); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func writeCompletions(root *cobra.Command, dir string) error {
	return errors.Join(
		os.MkdirAll(dir, 0o755),
		root.GenBashCompletionFileV2(filepath.Join(dir, "tenon.bash"), true),
		root.GenZshCompletionFile(filepath.Join(dir, "_tenon")),
		root.GenFishCompletionFile(filepath.Join(dir, "tenon.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(dir, "tenon.ps1")),
	)
}

// writePages writes a compressed page for the command and each below it. SOURCE_DATE_EPOCH dates them.
func writePages(cmd *cobra.Command, dir string) error {
	cmd.DisableAutoGenTag = true
	header := &doc.GenManHeader{Section: "1", Source: "tenon", Manual: "tenon manual"}
	var page bytes.Buffer
	packer := gzip.NewWriter(&page)
	file := filepath.Join(dir, strings.ReplaceAll(cmd.CommandPath(), " ", "-")+".1.gz")
	if err := errors.Join(doc.GenMan(cmd, header, packer), packer.Close()); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(file, page.Bytes(), 0o644)); err != nil {
		return err
	}
	for _, below := range cmd.Commands() {
		if !below.IsAvailableCommand() {
			continue
		}
		if err := writePages(below, dir); err != nil {
			return err
		}
	}
	return nil
}
