package provider

import (
	"cmp"
	"context"
	"slices"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

const maxPage = 100

func (s *service) ListSessions(_ context.Context, req *terminalv1.ListSessionsRequest) (*terminalv1.ListSessionsResponse, error) {
	o, err := s.findOwner(req.Owner)
	if err != nil {
		return nil, err
	}
	o.mu.Lock()
	sessions := o.sortedSessions()
	o.mu.Unlock()
	response := &terminalv1.ListSessionsResponse{}
	for _, session := range sessions {
		response.Sessions = append(response.Sessions, session.describe())
	}
	return response, nil
}

func (s *service) ListCommands(_ context.Context, req *terminalv1.ListCommandsRequest) (*terminalv1.ListCommandsResponse, error) {
	var k checker
	if req.Limit < 0 || req.Limit > maxPage {
		k.fail(protocol.ArgumentsNotAllowed, "limit is %d; it must be from 1 to %d", req.Limit, maxPage)
	}
	if req.ExcerptBytes < 0 || req.ExcerptBytes > maxExcerpt {
		k.fail(protocol.ArgumentsNotAllowed, "excerpt_bytes is %d; it must be from 0 to %d", req.ExcerptBytes, maxExcerpt)
	}
	o, err := s.findOwner(req.Owner)
	if k.add(err); k.err != nil {
		return nil, k.err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	commands, err := o.history(req)
	if err != nil {
		return nil, err
	}
	limit := int(cmp.Or(req.Limit, maxPage))
	response := &terminalv1.ListCommandsResponse{More: len(commands) > limit}
	for _, c := range commands[:min(limit, len(commands))] {
		response.Commands = append(response.Commands, c.withExcerpt(req.ExcerptBytes))
	}
	return response, nil
}

// history gives all the commands that a request asks for, in its order.
func (o *owner) history(req *terminalv1.ListCommandsRequest) (commands []*command, err error) {
	if req.SessionName != "" {
		s, err := o.session(req.SessionName)
		if err != nil {
			return nil, err
		}
		commands = slices.Clone(s.commands)
	} else {
		commands = slices.Clone(o.tasks)
		for _, s := range o.sessions {
			commands = append(commands, s.commands...)
		}
	}
	order := cmp.Compare[uint64]
	if req.NewestFirst {
		order = func(a, b uint64) int { return cmp.Compare(b, a) }
	}
	commands = slices.DeleteFunc(commands, func(c *command) bool {
		return req.TasksOnly && (c.session != nil || c.whollyReturned) || req.RunningOnly && !c.alive() ||
			req.After != 0 && order(c.serial, req.After) <= 0
	})
	slices.SortFunc(commands, func(a, b *command) int { return order(a.serial, b.serial) })
	return commands, nil
}
