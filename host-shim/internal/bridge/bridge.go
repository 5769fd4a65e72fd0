// Package bridge serves the tools as line JSON-RPC 2.0, for many owners. docs/bridge.md is its contract.
package bridge

import (
	"context"
	"errors"
	"io"

	"github.com/hashicorp/go-hclog"
)

// Options are what the command line decides.
type Options struct {
	Logger hclog.Logger
}

// Serve answers the requests on in until it ends or ctx is done. Then it ends all that was started.
func Serve(_ context.Context, _ io.Reader, _ io.Writer, _ Options) error {
	return errors.New("the bridge is not built yet")
}
