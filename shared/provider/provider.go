// Package provider lifts a small [Backend] to the whole Terminal service. It keeps the owners, ids, limits, timers,
// clean output and events, so that a provider's author writes only how a command runs.
package provider

import (
	"context"
	"crypto/rand"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
	"github.com/bettershell-go/bettershell/shared/settings"
)

// Serve is the whole main function of a provider. The name, with a version if it has one, is for people.
func Serve(name string, backend Backend) {
	protocol.ServeTerminal(func(log hclog.Logger) (terminalv1.TerminalServer, error) { return New(name, backend, log) })
}

// A Server is the Terminal service over a Backend. terminal.proto documents its calls.
// Close ends all that every owner has, and returns when that is gone.
type Server interface {
	terminalv1.TerminalServer
	io.Closer
}

type service struct {
	terminalv1.UnimplementedTerminalServer

	name     string
	instance string
	backend  Backend
	log      hclog.Logger

	config  atomic.Pointer[config]
	serials atomic.Uint64
	events  journal
	store   store

	mu       sync.Mutex
	owners   map[string]*owner
	lastTask int64
	closed   bool
}

// New returns a server with the default settings, for a provider that does its own serving. The log is required.
func New(name string, backend Backend, log hclog.Logger) (Server, error) {
	s := &service{name: name, instance: strings.ToLower(rand.Text()[:8]), backend: backend, log: log, owners: map[string]*owner{}}
	if err := s.configure(settings.Default()); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *service) Close() error {
	s.mu.Lock()
	owners := slices.Collect(maps.Values(s.owners))
	s.owners, s.closed = nil, true
	s.mu.Unlock()
	inParallel(owners, (*owner).release) // go-plugin allows two seconds in all.
	if closer, ok := s.backend.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

func (s *service) ReleaseOwner(_ context.Context, req *terminalv1.ReleaseOwnerRequest) (*terminalv1.ReleaseOwnerResponse, error) {
	o, err := s.findOwner(req.Owner)
	if err != nil {
		return nil, err
	}
	o.release()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owners[req.Owner] == o {
		delete(s.owners, req.Owner)
	}
	return &terminalv1.ReleaseOwnerResponse{}, nil
}

// findOwner is for calls that start nothing. An owner that has nothing yet is not remembered.
func (s *service) findOwner(name string) (*owner, error) { return s.lookUpOwner(name, false) }

// admitOwner is for calls that leave something with the owner.
func (s *service) admitOwner(name string) (*owner, error) { return s.lookUpOwner(name, true) }

func (s *service) lookUpOwner(name string, keep bool) (*owner, error) {
	if name == "" {
		return nil, protocol.ArgumentsNotAllowed.Errorf("the request has no owner; the host must name one")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, protocol.ProviderLost.Errorf("the terminal provider is shutting down")
	}
	o := s.owners[name]
	if o == nil {
		if o = newOwner(s, name); keep {
			s.owners[name] = o
		}
	}
	return o, nil
}

// newTaskID counts milliseconds, so that a later run of the provider repeats no id.
// The last seven digits in base 36 come round again after two and a half years.
func (s *service) newTaskID() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastTask = max(s.lastTask+1, time.Now().UnixMilli())
	digits := base36(s.lastTask, 7)
	return "T" + digits[len(digits)-7:]
}

func base36(n int64, width int) string {
	digits := strings.ToUpper(strconv.FormatInt(n, 36))
	return strings.Repeat("0", max(0, width-len(digits))) + digits
}

func inParallel[T any](items []T, do func(T)) {
	var group sync.WaitGroup
	for _, item := range items {
		group.Go(func() { do(item) })
	}
	group.Wait()
}
