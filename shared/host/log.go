package host

import "github.com/hashicorp/go-hclog"

// A hushed logger lowers go-plugin's own warnings to debug: they would bury the one error that the host gives
// for the same fault. A plugin's lines, which go-plugin logs under the plugin's name, keep their level.
type hushed struct{ hclog.Logger }

func (h hushed) Info(message string, args ...any)  { h.Debug(message, args...) }
func (h hushed) Warn(message string, args ...any)  { h.Debug(message, args...) }
func (h hushed) Error(message string, args ...any) { h.Debug(message, args...) }

func (h hushed) Named(name string) hclog.Logger {
	if name == "stdio" {
		return hushed{h.Logger.Named(name)}
	}
	return h.Logger.Named(name)
}
