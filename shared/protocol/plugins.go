package protocol

import (
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/bettershell-go/bettershell/shared/internal/pluginset"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

// TerminalName is the name to dispense from [TerminalPlugins]. It gives a [terminalv1.TerminalClient].
const TerminalName = "terminal"

// Handshake is the same for both plugins. It tells a plugin that a host started it, and is no secret.
// It must not be changed.
var Handshake = plugin.HandshakeConfig{
	ProtocolVersion:  pluginset.WireVersion,
	MagicCookieKey:   "BETTERSHELL_PLUGIN",
	MagicCookieValue: "a shell for agents",
}

// TerminalPlugins returns the VersionedPlugins with which a host launches a terminal provider.
// They cannot serve one: that is [ServeTerminal].
func TerminalPlugins() map[int]plugin.PluginSet {
	return pluginset.ForHost(TerminalName, func(_ *plugin.GRPCBroker, conn *grpc.ClientConn) any {
		return terminalv1.NewTerminalClient(conn)
	})
}
