// Package pluginset wraps one gRPC service as the VersionedPlugins that go-plugin wants on each side.
package pluginset

import (
	"context"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

const (
	// WireVersion changes only if a host and a plugin of different releases can no longer work together.
	WireVersion = 1
	// ToolsName is the name of the tools provider in its set.
	ToolsName = "tools"
)

// ForHost returns a set that dispenses what client returns.
func ForHost(name string, client func(*plugin.GRPCBroker, *grpc.ClientConn) any) map[int]plugin.PluginSet {
	return map[int]plugin.PluginSet{WireVersion: {name: &service{client: client}}}
}

// ForPlugin returns a set that serves what register adds to the server.
func ForPlugin(name string, register func(*plugin.GRPCBroker, *grpc.Server)) map[int]plugin.PluginSet {
	return map[int]plugin.PluginSet{WireVersion: {name: &service{register: register}}}
}

// A service has only the function for its own side.
type service struct {
	plugin.NetRPCUnsupportedPlugin
	register func(*plugin.GRPCBroker, *grpc.Server)
	client   func(*plugin.GRPCBroker, *grpc.ClientConn) any
}

func (s *service) GRPCServer(broker *plugin.GRPCBroker, server *grpc.Server) error {
	s.register(broker, server)
	return nil
}

func (s *service) GRPCClient(_ context.Context, broker *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return s.client(broker, conn), nil
}
