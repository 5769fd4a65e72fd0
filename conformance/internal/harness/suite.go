// Package harness runs checks against a terminal provider, and gives them the means to call it and to judge its answers.
package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	pb "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

const (
	// watchdog bounds one check, so that a provider that never answers cannot hang the suite.
	watchdog = time.Minute
	// atOnce is how many checks run together. They mostly wait, so it does not follow the number of cores.
	atOnce = 8
)

// A Check tests one rule of docs/protocol.md.
type Check struct {
	// Name is the rule, a slash and the case.
	Name string
	// Needs lists the capabilities without which the check is skipped.
	Needs []pb.Capability
	// Alone gives the check a provider that no other is using, which it may configure.
	Alone bool
	Run   func(*T)
}

// A Status is how a check ended.
type Status string

// The statuses.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// A Result is the outcome of a check.
type Result struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
}

// A Suite is a launched provider, ready for checks.
type Suite struct {
	// Patience is how long a check waits for what should happen at once. Only a failure waits it out.
	Patience time.Duration

	command []string
	shared  *provider
	profile *pb.Profile
	// spare holds providers that passed a check alone, and have their default settings again. A launch is dear.
	spare chan *provider
}

// Start launches the provider that command runs. Close the suite to end it.
func Start(ctx context.Context, command []string) (*Suite, error) {
	if len(command) == 0 {
		return nil, errors.New("no provider is named: give its program and arguments")
	}
	shared, err := launch(ctx, command, 0)
	if err != nil {
		return nil, err
	}
	profile, err := posixProfile(shared.info)
	if err != nil {
		shared.Close()
		return nil, err
	}
	return &Suite{Patience: 15 * time.Second, command: command, shared: shared, profile: profile, spare: make(chan *provider, atOnce)}, nil
}

// Close ends the providers, once no check runs.
func (s *Suite) Close() {
	for len(s.spare) > 0 {
		(<-s.spare).Close()
	}
	s.shared.Close()
}

// posixProfile chooses the shell that checks speak to: the default one, if it will do.
func posixProfile(info *pb.Description) (*pb.Profile, error) {
	var chosen *pb.Profile
	var offered []string
	for _, p := range info.Profiles {
		offered = append(offered, fmt.Sprintf("%s (%v, sessions %v, single %v)", p.Name, p.Dialect, p.AllowsSession, p.AllowsSingle))
		posix := p.Dialect == pb.Dialect_DIALECT_BASH || p.Dialect == pb.Dialect_DIALECT_SH
		if posix && p.AllowsSingle && p.AllowsSession && (chosen == nil || p.Name == info.DefaultProfile) {
			chosen = p
		}
	}
	if chosen == nil {
		return nil, fmt.Errorf("the checks are written in the POSIX shell language, so they need a profile of DIALECT_BASH or DIALECT_SH "+
			"that allows both sessions and single commands; %q offers [%s]", info.Name, strings.Join(offered, ", "))
	}
	return chosen, nil
}

// Each calls run for every check, several at a time, and returns when all have returned.
func Each(checks []Check, run func(int, Check)) {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, check := range checks {
		group.Go(func() error {
			run(i, check)
			return nil
		})
	}
	_ = group.Wait() // No function fails.
}

// Run runs one check, under a fresh owner, and removes what it left.
func (s *Suite) Run(ctx context.Context, check Check) Result {
	for _, needed := range check.Needs {
		if !slices.Contains(s.shared.info.Capabilities, needed) {
			return Result{check.Name, Skipped, fmt.Sprintf("the provider does not declare %v", needed)}
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, watchdog, fmt.Errorf("the check took over %v", watchdog))
	defer cancel()
	r := &run{suite: s, provider: s.shared}
	failed := catch(func() {
		if check.Alone {
			r.provider = s.borrow(ctx)
		}
		check.Run(r.newOwner(ctx, r.provider))
	})
	cancel()
	if cleanupFailed := r.cleanUp(); failed == "" {
		failed = cleanupFailed
	}
	if failed != "" {
		failed += r.provider.obituary(failed)
	}
	if r.provider != s.shared {
		s.giveBack(r.provider, failed == "")
	}
	if failed != "" {
		return Result{check.Name, Failed, string(failed)}
	}
	return Result{check.Name, Passed, ""}
}

func (s *Suite) borrow(ctx context.Context) *provider {
	select {
	case p := <-s.spare:
		return p
	default:
		return s.launchAgain(ctx)
	}
}

func (s *Suite) giveBack(p *provider, sound bool) {
	if sound {
		select {
		case s.spare <- p:
			return
		default:
		}
	}
	p.Close()
}

func (s *Suite) launchAgain(ctx context.Context) *provider {
	p, err := launch(ctx, s.command, watchdog)
	if err != nil {
		panic(failure(err.Error()))
	}
	return p
}
