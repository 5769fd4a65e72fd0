package host

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

// maxUntold is twice the commands that an owner can have running. Only a provider that fails to tell of ends fills it.
const maxUntold = 2048

// A ledger knows what the owners would lose with one run of the terminal provider.
// It learns that from the calls and events that pass the host, since a dead provider cannot be asked.
type ledger struct {
	publish func(*terminalv1.Event) // called with mu held, which keeps the provider's events before those of its loss

	mu       sync.Mutex
	accounts map[string]*account // only owners that have something; nil once closed
}

type account struct {
	sessions map[string]bool
	// untold holds the background commands, by uid, whose end no event or response has told.
	untold map[string]*terminalv1.Command
	calls  map[*entry]bool
}

// An entry is a call in flight.
type entry struct {
	request any
	owner   string
	account *account
	// ended holds the uids of unknown commands whose end was told meanwhile:
	// an event can overtake the response that introduces its command.
	ended map[string]bool
}

func newLedger(publish func(*terminalv1.Event)) *ledger {
	return &ledger{publish: publish, accounts: map[string]*account{}}
}

// begin notes a call before it is sent. It returns nil if the call is no owner's, or the ledger is closed.
func (l *ledger) begin(request any) *entry {
	owned, ok := request.(interface{ GetOwner() string })
	if !ok {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	e := &entry{request: request, owner: owned.GetOwner()}
	if l.accounts == nil {
		return e
	}
	if _, ok := request.(*terminalv1.ReleaseOwnerRequest); ok {
		delete(l.accounts, e.owner)
		return nil
	}
	if e.account = l.accounts[e.owner]; e.account == nil {
		e.account = &account{sessions: map[string]bool{}, untold: map[string]*terminalv1.Command{}, calls: map[*entry]bool{}}
		l.accounts[e.owner] = e.account
	}
	e.account.calls[e] = true
	return e
}

// end notes a call's response, which is nil after an error. It returns false if the loss has been
// told already: the response must then be withheld, since it may contradict that.
func (l *ledger) end(e *entry, response any) bool {
	if e == nil {
		return true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.accounts == nil {
		return false
	}
	a := e.account
	delete(a.calls, e)
	switch response := response.(type) {
	case *terminalv1.Session:
		a.sessions[response.GetName()] = true
	case *terminalv1.CloseSessionResponse:
		delete(a.sessions, e.request.(*terminalv1.CloseSessionRequest).GetSessionName())
	case *terminalv1.Report:
		command := response.GetCommand()
		if read, ok := e.request.(*terminalv1.ReadRequest); ok {
			if !read.GetPeek() {
				a.told(command)
			}
		} else if command.GetStatus() == terminalv1.Status_STATUS_RUNNING && !e.ended[command.GetUid()] {
			a.detached(command)
		}
	case *terminalv1.WriteResponse:
		a.told(response.GetReport().GetCommand())
	case *terminalv1.CancelResponse:
		a.told(response.GetCommand())
	case *terminalv1.ForgetResponse:
		a.told(response.GetCommand())
	}
	l.prune(e.owner)
	return true
}

// announce passes on one of the provider's events.
func (l *ledger) announce(event *terminalv1.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.accounts == nil {
		return
	}
	if a := l.accounts[event.GetOwner()]; a != nil {
		a.told(event.GetFinished())
		l.prune(event.GetOwner())
	}
	l.publish(event)
}

// close tells each owner what it has lost.
func (l *ledger) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := timestamppb.Now()
	for _, owner := range slices.Sorted(maps.Keys(l.accounts)) {
		a := l.accounts[owner]
		for _, command := range slices.SortedFunc(maps.Values(a.untold), bySerial) {
			command.Status, command.Termination = terminalv1.Status_STATUS_FAILED, terminalv1.Termination_TERMINATION_PROVIDER_LOST
			command.FinishedAt, command.Announced = now, true
			command.OutputAvailable, command.Input = false, terminalv1.Input_INPUT_UNSPECIFIED
			l.publish(&terminalv1.Event{Owner: owner, Kind: &terminalv1.Event_Finished{Finished: command}})
		}
		if len(a.sessions)+len(a.untold) > 0 {
			loss := &terminalv1.Loss{SessionNames: slices.Sorted(maps.Keys(a.sessions))}
			l.publish(&terminalv1.Event{Owner: owner, Kind: &terminalv1.Event_Lost{Lost: loss}})
		}
	}
	l.accounts = nil
}

func (l *ledger) prune(owner string) {
	if a := l.accounts[owner]; a != nil && len(a.sessions)+len(a.untold)+len(a.calls) == 0 {
		delete(l.accounts, owner)
	}
}

func (a *account) detached(command *terminalv1.Command) {
	if len(a.untold) >= maxUntold {
		delete(a.untold, slices.MinFunc(slices.Collect(maps.Values(a.untold)), bySerial).GetUid())
	}
	a.untold[command.GetUid()] = proto.CloneOf(command)
}

// told notes that the owner has been given a command's state.
func (a *account) told(command *terminalv1.Command) {
	if command == nil || command.GetStatus() == terminalv1.Status_STATUS_RUNNING {
		return
	}
	uid := command.GetUid()
	if a.untold[uid] != nil {
		delete(a.untold, uid)
		return
	}
	for e := range a.calls {
		if _, ok := e.request.(*terminalv1.ExecRequest); ok {
			if e.ended == nil {
				e.ended = map[string]bool{}
			}
			e.ended[uid] = true
		}
	}
}

func bySerial(a, b *terminalv1.Command) int { return cmp.Compare(a.GetSerial(), b.GetSerial()) }
