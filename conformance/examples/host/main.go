// Host is a Go program that gives a model the four tools, through package host.
// Here the model is a script, and the user answers on stdin.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/bettershell-go/bettershell/shared/host"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	toolsv1 "github.com/bettershell-go/bettershell/shared/proto/tools/v1"
)

var script = []struct{ tool, arguments string }{
	{"shell_session", `{"operation": "create", "session_name": "work"}`},
	{"shell_execute", `{"session_name": "work", "command": "greeting=hello"}`},
	{"shell_execute", `{"session_name": "work", "command": "echo $greeting from $PWD"}`},
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	workspace, err := os.Getwd()
	if err != nil {
		return err
	}
	shell, err := host.Start(ctx, host.Config{})
	if err != nil {
		return err
	}
	defer shell.Close()

	offer, err := shell.ListTools(ctx)
	if err != nil {
		return err
	}
	for _, tool := range offer.Tools {
		fmt.Println("tool:", tool.Name) // A model also gets its Description and SchemaJson.
	}

	user := bufio.NewScanner(os.Stdin)
	for _, step := range script {
		request := &toolsv1.CallRequest{
			Owner:         "agent-1",
			Origin:        &terminalv1.Origin{Workspace: workspace},
			Tool:          step.tool,
			ArgumentsJson: []byte(step.arguments),
		}
		response, err := shell.Call(ctx, request)
		// The request states no permission, so nothing starts until it is repeated with the user's answer.
		for err == nil && response.GetApproval() != nil {
			fmt.Printf("%s\nAllow? [y/N]\n", response.GetApproval().Prompt)
			request.Approval = response.GetApproval().Digest
			request.Rejected = !user.Scan() || user.Text() != "y"
			response, err = shell.Call(ctx, request)
		}
		if err != nil {
			return err
		}
		fmt.Printf("%s%s\n", response.GetResultJson(), response.GetErrorJson()) // One of them, for the model.
	}
	return nil
}
