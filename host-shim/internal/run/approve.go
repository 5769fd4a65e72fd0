package run

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/bettershell-go/bettershell/host-shim/internal/live"
	toolsv1 "github.com/bettershell-go/bettershell/shared/proto/tools/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

// approve asks the person, and puts the answer in request. Piped input never answers: it is not who was shown the question.
func (r *runner) approve(ctx context.Context, approval *toolsv1.Approval, request *toolsv1.CallRequest) error {
	person := r.stdin
	if !person.terminal {
		console, err := os.Open(consoleDevice)
		if err != nil {
			return protocol.ApprovalRequired.Errorf("this needs approval, but there is no terminal to ask on. Nothing has run. "+
				"Use a terminal, or %s", live.WaysOut(approval))
		}
		defer console.Close()
		person = newInput(console)
	}
	question := strings.TrimRight(approval.GetPrompt(), "\n") + "\nAllow? [y]es, [N]o: "
	canSave := len(approval.GetRules()) > 0
	if canSave {
		question = strings.TrimRight(approval.GetPrompt(), "\n") +
			"\nAlways would save: " + strings.Join(approval.GetRules(), "; ") + "\nAllow? [y]es, [a]lways, [N]o: "
	}
	r.out.ask(question)
	answer, err := person.await(ctx, r.interrupts)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	request.Approval = approval.GetDigest()
	request.Always = canSave && (answer == "a" || answer == "always")
	request.Rejected = !request.Always && answer != "y" && answer != "yes"
	return nil
}
