package protocol

import "google.golang.org/grpc"

const (
	// maxMessageBytes leaves room for a 1 MiB command that JSON has escaped to six times its size,
	// and lets a longer one reach the check that can name the limit.
	maxMessageBytes = 32 << 20
	// windowBytes holds the largest output whole. A static window also stops gRPC from measuring the link,
	// which adds a ping and its answer to most calls.
	windowBytes = 4 << 20
	// streamWorkers keep their grown stacks from call to call. When all are busy, a call gets a new goroutine.
	streamWorkers = 8
)

// NewServer returns a gRPC server with the protocol's message limit, tuned for short calls.
// It fits go-plugin's ServeConfig.GRPCServer and GRPCBroker.AcceptAndServe.
func NewServer(options []grpc.ServerOption) *grpc.Server {
	return grpc.NewServer(append([]grpc.ServerOption{
		grpc.MaxRecvMsgSize(maxMessageBytes),
		grpc.StaticStreamWindowSize(windowBytes),
		grpc.StaticConnWindowSize(4 * windowBytes),
		grpc.NumStreamWorkers(streamWorkers),
	}, options...)...)
}

// DialOptions returns the client's side of NewServer's tuning, for go-plugin's ClientConfig.GRPCDialOptions.
func DialOptions() []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageBytes)),
		grpc.WithStaticStreamWindowSize(windowBytes),
		grpc.WithStaticConnWindowSize(4 * windowBytes),
		// A plugin takes the end of its last connection for the death of its host.
		grpc.WithIdleTimeout(0),
	}
}
