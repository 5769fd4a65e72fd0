package harness

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/bettershell-go/bettershell/shared/host"
	pb "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

// SecretName is a variable in every provider's environment that no shell should inherit.
const SecretName = "BETTERSHELL_CONFORMANCE_TOKEN"

const firstAnswerTimeout = 8 * time.Second

// A provider is one launch, configured with the defaults.
type provider struct {
	*host.Provider
	info *pb.Description
}

// launch allows the provider a time to start; 0 is what a host allows.
func launch(ctx context.Context, command []string, timeout time.Duration) (*provider, error) {
	env := append(os.Environ(), SecretName+"="+rand.Text())
	launched, err := host.LaunchProvider(ctx, host.Config{Terminal: command, Env: env, StartTimeout: timeout})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(timeout, firstAnswerTimeout))
	defer cancel()
	info, err := launched.Configure(ctx, Settings{}.Request())
	if err != nil {
		launched.Close()
		return nil, fmt.Errorf("%s started, but Configure with the default settings gave %s", command[0], describeError(err))
	}
	return &provider{launched, info}, nil
}

// obituary adds to a failure that the provider has ended, if it has.
func (p *provider) obituary(failed failure) failure {
	if strings.Contains(string(failed), codes.Unavailable.String()) {
		select { // The connection breaks a moment before the exit is known.
		case <-p.Exited():
		case <-time.After(time.Second):
		}
	}
	words := p.LastWords()
	if words == "" {
		return ""
	}
	return failure("\nThe provider has ended, perhaps in another check, with " + words)
}

// StopProvider ends a provider from Elsewhere as a host does.
func (t *T) StopProvider() {
	t.record("(the host stops the provider)")
	t.provider.Close()
}

// KillProvider kills a provider from Elsewhere, with no chance to clean up.
func (t *T) KillProvider() {
	t.record("(the provider is killed)")
	select {
	case <-t.provider.Exited(): // Its id may be another's by now.
		t.Fail("a live provider", "one that had ended")
	default:
	}
	process, err := os.FindProcess(t.provider.Pid())
	if err == nil {
		err = process.Kill()
	}
	if err != nil {
		t.Fail("a live provider", err)
	}
	<-t.provider.Exited()
}
