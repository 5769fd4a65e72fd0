package protocol_test

import (
	"strings"
	"testing"

	"github.com/bettershell-go/bettershell/shared/protocol"
)

func TestRefusesToServeWithoutMTLS(t *testing.T) {
	cmd, _ := pluginCommand(t)
	cmd.Env = append(cmd.Env, protocol.Handshake.MagicCookieKey+"="+protocol.Handshake.MagicCookieValue)
	if output, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(output), "set AutoMTLS") {
		t.Errorf("got %q and %v, want a refusal", output, err)
	}
}
