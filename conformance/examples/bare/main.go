// Bare is a host on go-plugin alone that uses only the terminal service: no tools, no guard rails, no relaunch.
// It runs each of its arguments in one session.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(protocol.CodeOf(err), " ", err)
	}
}

func run(ctx context.Context, commands []string) error {
	client := plugin.NewClient(&plugin.ClientConfig{
		Cmd:              exec.Command("bettershell-terminal"),
		HandshakeConfig:  protocol.Handshake,
		VersionedPlugins: protocol.TerminalPlugins(),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		GRPCDialOptions:  protocol.DialOptions(),
		AutoMTLS:         true,
		Logger:           hclog.New(&hclog.LoggerOptions{Level: hclog.Warn}),
	})
	defer client.Kill()
	conn, err := client.Client()
	if err != nil {
		return err
	}
	service, err := conn.Dispense(protocol.TerminalName)
	if err != nil {
		return err
	}
	terminal := service.(terminalv1.TerminalClient)

	if _, err := terminal.OpenSession(ctx, &terminalv1.OpenSessionRequest{Owner: "me", SessionName: "work"}); err != nil {
		return err
	}
	for _, command := range commands {
		report, err := terminal.Exec(ctx, &terminalv1.ExecRequest{Owner: "me", SessionName: "work", Command: []byte(command)})
		if err != nil {
			return err
		}
		fmt.Printf("%s", report.Output.Text)
		if report.Output.Omitted > 0 {
			fmt.Printf("[%d bytes left out]\n%s", report.Output.Omitted, report.Output.Tail)
		}
		if report.Command.Status == terminalv1.Status_STATUS_RUNNING {
			return fmt.Errorf("%q is still running; Read would follow it, and Write would answer it", command)
		}
		fmt.Printf("[exit code %d]\n", report.Command.GetExitCode())
	}
	return nil
}
