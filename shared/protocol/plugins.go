package protocol

import (
	"context"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	toolsv1 "github.com/bettershell-go/bettershell/shared/proto/tools/v1"
)

// The names under which the plugins are dispensed.
const (
	// TerminalName gives a terminalv1.TerminalClient.
	TerminalName = "terminal"
	// ToolsName gives a *ToolsClient.
	ToolsName = "tools"
)

// wireVersion changes only if a host and a plugin of different releases can no longer work together.
const wireVersion = 1

// Handshake is the same for both plugins. It tells a plugin that a host started it, and is no secret.
var Handshake = plugin.HandshakeConfig{
	ProtocolVersion:  wireVersion,
	MagicCookieKey:   "BETTERSHELL_PLUGIN",
	MagicCookieValue: "a shell for agents",
}

// TerminalPlugins returns the VersionedPlugins with which a host launches a terminal provider.
func TerminalPlugins() map[int]plugin.PluginSet { return terminalPlugins(nil) }

// ToolsPlugins returns the VersionedPlugins with which a host launches a tools provider.
func ToolsPlugins() map[int]plugin.PluginSet { return toolsPlugins(nil) }

// A ToolsClient is a tools provider, with the broker on which its host must serve it a terminal.
type ToolsClient struct {
	toolsv1.ToolsClient
	Broker *plugin.GRPCBroker
}

func terminalPlugins(register registrar) map[int]plugin.PluginSet {
	client := func(_ *plugin.GRPCBroker, conn *grpc.ClientConn) any { return terminalv1.NewTerminalClient(conn) }
	return map[int]plugin.PluginSet{wireVersion: {TerminalName: &service{register: register, client: client}}}
}

func toolsPlugins(register registrar) map[int]plugin.PluginSet {
	client := func(broker *plugin.GRPCBroker, conn *grpc.ClientConn) any {
		return &ToolsClient{ToolsClient: toolsv1.NewToolsClient(conn), Broker: broker}
	}
	return map[int]plugin.PluginSet{wireVersion: {ToolsName: &service{register: register, client: client}}}
}

type registrar func(*plugin.GRPCBroker, *grpc.Server)

// A service is one gRPC service as go-plugin wants it. On the host's side it has no registrar.
type service struct {
	plugin.NetRPCUnsupportedPlugin
	register registrar
	client   func(*plugin.GRPCBroker, *grpc.ClientConn) any
}

func (s *service) GRPCServer(broker *plugin.GRPCBroker, server *grpc.Server) error {
	s.register(broker, server)
	return nil
}

func (s *service) GRPCClient(_ context.Context, broker *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return s.client(broker, conn), nil
}
