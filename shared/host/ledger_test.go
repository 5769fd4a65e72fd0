package host

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

func running(uid string) *terminalv1.Command {
	return &terminalv1.Command{Uid: uid, Status: terminalv1.Status_STATUS_RUNNING, Background: true}
}

func completed(uid string) *terminalv1.Command {
	return &terminalv1.Command{Uid: uid, Status: terminalv1.Status_STATUS_COMPLETED, Background: true}
}

func finishedEvent(uid string) *terminalv1.Event {
	return &terminalv1.Event{Owner: "o", Kind: &terminalv1.Event_Finished{Finished: completed(uid)}}
}

func (l *ledger) pass(request, response any) { l.end(l.begin(request), response) }

func (l *ledger) detach(uid string) {
	l.pass(&terminalv1.ExecRequest{Owner: "o"}, &terminalv1.Report{Command: running(uid)})
}

func TestLedger(t *testing.T) {
	open := func(l *ledger, owner, name string) {
		l.pass(&terminalv1.OpenSessionRequest{Owner: owner}, &terminalv1.Session{Name: name})
	}
	for name, c := range map[string]struct {
		play func(*ledger)
		want []string
	}{
		"each owner is told its own loss": {func(l *ledger) {
			open(l, "o", "b")
			open(l, "o", "a")
			open(l, "p", "a")
			l.detach("1")
		}, []string{"o: 1 lost", "o: lost [a b]", "p: lost [a]"}},
		"an event tells the end": {func(l *ledger) {
			l.detach("1")
			l.announce(finishedEvent("1"))
		}, []string{"o: 1 ended"}},
		"an event overtakes its Exec": {func(l *ledger) {
			exec := l.begin(&terminalv1.ExecRequest{Owner: "o"})
			l.announce(finishedEvent("1"))
			l.end(exec, &terminalv1.Report{Command: running("1")})
		}, []string{"o: 1 ended"}},
		"a Read overtakes its Exec": {func(l *ledger) {
			exec := l.begin(&terminalv1.ExecRequest{Owner: "o"})
			l.pass(&terminalv1.ReadRequest{Owner: "o"}, &terminalv1.Report{Command: completed("1")})
			l.end(exec, &terminalv1.Report{Command: running("1")})
		}, nil},
		"responses tell ends": {func(l *ledger) {
			for _, uid := range []string{"1", "2", "3", "4"} {
				l.detach(uid)
			}
			l.pass(&terminalv1.ReadRequest{Owner: "o"}, &terminalv1.Report{Command: completed("1")})
			l.pass(&terminalv1.WriteRequest{Owner: "o"}, &terminalv1.WriteResponse{Report: &terminalv1.Report{Command: completed("2")}})
			l.pass(&terminalv1.CancelRequest{Owner: "o"}, &terminalv1.CancelResponse{Command: completed("3")})
			l.pass(&terminalv1.ForgetRequest{Owner: "o"}, &terminalv1.ForgetResponse{Command: completed("4")})
		}, nil},
		"a peek tells nothing": {func(l *ledger) {
			l.detach("1")
			l.pass(&terminalv1.ReadRequest{Owner: "o", Peek: true}, &terminalv1.Report{Command: completed("1")})
		}, []string{"o: 1 lost", "o: lost []"}},
		"a closed session and a failed call leave nothing": {func(l *ledger) {
			open(l, "o", "a")
			l.pass(&terminalv1.CloseSessionRequest{Owner: "o", SessionName: "a"}, &terminalv1.CloseSessionResponse{})
			l.pass(&terminalv1.OpenSessionRequest{Owner: "o"}, nil)
		}, nil},
		"a released owner is told nothing": {func(l *ledger) {
			open(l, "o", "a")
			exec := l.begin(&terminalv1.ExecRequest{Owner: "o"})
			l.pass(&terminalv1.ReleaseOwnerRequest{Owner: "o"}, &terminalv1.ReleaseOwnerResponse{})
			l.end(exec, &terminalv1.Report{Command: running("1")})
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			l := newLedger(func(event *terminalv1.Event) { got = append(got, describe(event)) })
			c.play(l)
			if kept := len(l.accounts); kept > 0 && !strings.Contains(fmt.Sprint(c.want), "lost") {
				t.Errorf("%d accounts are kept, with nothing to lose", kept)
			}
			l.close()
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("events (-want +got):\n%s", diff)
			}
		})
	}
}

func describe(event *terminalv1.Event) string {
	switch command := event.GetFinished(); {
	case command == nil:
		return fmt.Sprintf("%s: lost %v", event.GetOwner(), event.GetLost().GetSessionNames())
	case command.GetTermination() == terminalv1.Termination_TERMINATION_PROVIDER_LOST:
		return fmt.Sprintf("%s: %s lost", event.GetOwner(), command.GetUid())
	default:
		return fmt.Sprintf("%s: %s ended", event.GetOwner(), command.GetUid())
	}
}

func TestLedgerContradictsNoLossThatItHasTold(t *testing.T) {
	events := 0
	l := newLedger(func(*terminalv1.Event) { events++ })
	l.detach("1")
	read := l.begin(&terminalv1.ReadRequest{Owner: "o"})
	l.close()
	l.announce(finishedEvent("1"))
	if passed := l.end(read, &terminalv1.Report{Command: completed("1")}); passed || events != 2 {
		t.Errorf("the late response passed: %v; %d events, want those of the command and the owner", passed, events)
	}
}

func TestLedgerIsBoundedIfEndsAreNeverTold(t *testing.T) {
	l := newLedger(nil)
	for i := range maxUntold + 10 {
		l.detach(fmt.Sprint(i))
	}
	if kept := len(l.accounts["o"].untold); kept != maxUntold {
		t.Errorf("%d commands are kept, want %d", kept, maxUntold)
	}
}
