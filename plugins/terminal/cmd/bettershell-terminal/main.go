// Command bettershell-terminal is the terminal provider: a go-plugin binary that runs shells on this machine.
package main

import "github.com/bettershell-go/bettershell/plugins/terminal/internal/cli"

func main() { cli.Main() }
