package remote

import (
	"errors"

	"github.com/hashicorp/go-hclog"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

// Via starts a transport whose stdio reaches ServeStdio, and returns a provider that relays to it.
// The provider is an io.Closer.
func Via(argv []string, log hclog.Logger) (terminalv1.TerminalServer, error) {
	return nil, errors.New("the relay is not built yet")
}
