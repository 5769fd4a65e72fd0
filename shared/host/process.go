package host

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/bettershell-go/bettershell/shared/internal/socketdir"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

// stopTimeout backs up go-plugin's two seconds, which start only once the plugin has answered.
const stopTimeout = 2500 * time.Millisecond

// A process is one run of a plugin, connected.
type process struct {
	child
	client    *plugin.Client
	conn      *grpc.ClientConn
	dispensed any
	socketDir string
	lastWords tail
}

// A program is a plugin that can be launched.
type program struct {
	name    string // as dispensed
	plugins func() map[int]plugin.PluginSet
	argv    []string
}

func terminalProgram(c Config) program {
	return program{protocol.TerminalName, protocol.TerminalPlugins, c.Terminal}
}

func toolsProgram(c Config) program {
	return program{protocol.ToolsName, protocol.ToolsPlugins, []string{c.Tools}}
}

// locate fixes the program's path.
func (p *program) locate() error {
	path, err := findProgram(p.argv[0])
	if err != nil {
		return protocol.ProviderLost.Errorf("cannot find the %s provider: %v", p.name, err)
	}
	p.argv = append([]string{path}, p.argv[1:]...)
	return nil
}

// launch starts a located program and connects to it.
func (p *program) launch(ctx context.Context, config Config) (*process, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, config.StartTimeout,
		fmt.Errorf("it did not answer within %v", config.StartTimeout))
	defer cancel()
	proc := &process{child: child{exited: make(chan struct{})}}
	starter := &startGuard{child: &proc.child, ctx: ctx, disarm: func() bool { return true }}
	proc.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  protocol.Handshake,
		VersionedPlugins: p.plugins(),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		AutoMTLS:         true,
		SkipHostEnv:      true,
		GRPCDialOptions:  protocol.DialOptions(),
		StartTimeout:     config.StartTimeout + time.Second,
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketdir.Parent()},
		Logger:           config.Logger,
		Stderr:           &proc.lastWords,
		RunnerFunc: func(_ hclog.Logger, template *exec.Cmd, socketDir string) (runner.Runner, error) {
			proc.socketDir = socketDir
			proc.cmd = exec.Command(p.argv[0], p.argv[1:]...) //nolint:noctx // The plugin outlives its launch.
			proc.cmd.Env = append(slices.DeleteFunc(slices.Clone(config.Env), misleadsPlugin), template.Env...)
			return starter, nil
		},
	})
	err := proc.connect(ctx, p.name)
	if !starter.disarm() {
		err = context.Cause(ctx)
	}
	if err != nil {
		return nil, protocol.ProviderLost.Errorf("cannot start the %s provider %s: %s", p.name, p.argv[0], proc.abandon(err))
	}
	return proc, nil
}

// misleadsPlugin picks go-plugin's optional variables, which a host that is itself a plugin may have inherited.
func misleadsPlugin(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return name == "PLUGIN_MULTIPLEX_GRPC" || name == plugin.EnvUnixSocketGroup
}

func (p *process) connect(ctx context.Context, name string) error {
	client, err := p.client.Client()
	if err != nil {
		return err
	}
	p.conn = client.(*plugin.GRPCClient).Conn
	// go-plugin dials lazily, and reports success for an address at which nobody listens.
	check := &grpc_health_v1.HealthCheckRequest{Service: plugin.GRPCServiceName}
	if _, err := grpc_health_v1.NewHealthClient(p.conn).Check(ctx, check); err != nil {
		return err
	}
	p.dispensed, err = client.Dispense(name)
	return err
}

// abandon clears up after a failed start, and explains it.
func (p *process) abandon(cause error) string {
	defer socketdir.Remove(p.socketDir)
	if p.cmd == nil || p.cmd.Process == nil {
		return cause.Error()
	}
	_ = p.Kill(context.Background())
	p.client.Kill()
	reason := strings.TrimSpace(cause.Error())
	var exit *exec.ExitError
	if p.exitErr == nil || errors.As(p.exitErr, &exit) && exit.Exited() {
		if strings.Contains(reason, "Failed to read any lines") || strings.Contains(reason, "exited before") {
			reason = fmt.Sprintf("it ended with %v before the plugin handshake", p.cmd.ProcessState)
		}
	}
	if len(reason) > stderrTailBytes {
		reason = reason[:stderrTailBytes] + "..."
	}
	if words := strings.TrimSpace(p.lastWords.String()); words != "" {
		reason += "\nIts stderr:\n" + words
	}
	return reason + "\nCheck that it is a BetterShell plugin of protocol version " + fmt.Sprint(protocol.Handshake.ProtocolVersion) + "."
}

// stop asks the plugin to end, kills it if it does not, and returns when it is gone.
func (p *process) stop() {
	watchdog := time.AfterFunc(stopTimeout, func() { _ = p.Kill(context.Background()) })
	defer watchdog.Stop()
	p.client.Kill()
}

// A startGuard kills a plugin whose launch is cancelled or takes too long, which ends each of go-plugin's waits.
type startGuard struct {
	*child
	ctx context.Context
	// disarm reports whether the plugin was spared.
	disarm func() bool
}

func (g *startGuard) Start(ctx context.Context) error {
	if err := g.child.Start(ctx); err != nil {
		return err
	}
	g.disarm = context.AfterFunc(g.ctx, func() {
		select {
		case <-g.exited: // Its id may be another's by now.
		default:
			killGroup(g.cmd.Process.Pid)
			_ = g.Kill(ctx)
		}
	})
	return nil
}
