package host_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strings"

	"github.com/bettershell-go/bettershell/shared/host"
	toolsv1 "github.com/bettershell-go/bettershell/shared/proto/tools/v1"
)

func Example() {
	ctx := context.Background()
	h, err := host.Start(ctx, host.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	request := &toolsv1.CallRequest{Owner: "agent-1", Tool: "shell_execute", ArgumentsJson: []byte(`{"command": "echo hello"}`)}
	response, err := h.Call(ctx, request)
	// A request that states no permission needs approval. Show Approval.Prompt to the user; after a yes, repeat the call.
	for response.GetApproval() != nil {
		fmt.Println("approved")
		request.Approval = response.GetApproval().GetDigest()
		response, err = h.Call(ctx, request)
	}
	if err != nil || response.GetErrorJson() != nil {
		log.Panic(err, string(response.GetErrorJson()))
	}

	var result struct{ Status, Output string }
	if err := json.Unmarshal(response.GetResultJson(), &result); err != nil {
		log.Panic(err)
	}
	fmt.Println(result.Status, strings.TrimSpace(result.Output))
	// Output:
	// approved
	// completed hello
}
