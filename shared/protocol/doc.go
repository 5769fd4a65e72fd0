// Package protocol is what a host and a BetterShell plugin must agree on, beyond the messages in shared/proto:
// the go-plugin handshake, serving and the error codes.
//
// A plugin's main calls [ServeTerminal] or [ServeTools]. A host uses package host, or gives [Handshake] and
// [TerminalPlugins] to go-plugin itself.
package protocol

// Version is the release of BetterShell that this code belongs to.
const Version = "0.1.0"
