// Bettershell hosts BetterShell's plugins for MCP clients, for DeepSeek Harness and for a person at a terminal.
package main

import (
	"os"

	"github.com/bettershell-go/bettershell/host-shim/internal/cli"
)

func main() { os.Exit(cli.Main()) }
