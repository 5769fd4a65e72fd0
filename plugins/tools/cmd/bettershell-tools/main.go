// Command bettershell-tools is the go-plugin that turns a terminal provider into four tools for a model.
package main

import (
	"github.com/bettershell-go/bettershell/plugins/tools/internal/tools"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

func main() { protocol.ServeTools(tools.New) }
