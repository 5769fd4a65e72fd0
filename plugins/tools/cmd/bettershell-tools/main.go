// Command bettershell-tools is the go-plugin that turns a terminal provider into four tools for a model.
package main

import (
	"os"
	"runtime"

	"github.com/bettershell-go/bettershell/plugins/tools/internal/tools"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

func main() {
	// A call passes from goroutine to goroutine. With a second processor, each hand-over wakes a thread.
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
	protocol.ServeTools(tools.New)
}
