package bridge

import (
	"context"
	"encoding/json"

	"github.com/bettershell-go/bettershell/shared/host"
	"github.com/bettershell-go/bettershell/shared/settings"
)

func (s *server) understand(r request) (task, error) {
	switch r.Method {
	case "call":
		return s.call(r)
	case "cancel":
		return s.cancel(r)
	case "configure":
		return s.configure(r)
	case "context":
		return s.context(r)
	case "follow":
		return s.follow(r)
	case "release":
		return s.release(r)
	case "settings_schema":
		return returning(json.RawMessage(settings.Schema())), decodeParams(r.Params, &struct{}{})
	default:
		return task{}, misuse(codeNoMethod,
			"there is no method %.40q; there are call, cancel, configure, context, follow, release and settings_schema", r.Method)
	}
}

func returning(result any) task {
	return task{run: func(context.Context) (any, error) { return result, nil }}
}

// owned is the part of the params that says whose request it is.
type owned struct {
	Owner string `json:"owner"`
}

// decode fills in params, which is o or embeds it.
func (o *owned) decode(r request, params any) error {
	if err := decodeParams(r.Params, params); err != nil {
		return err
	}
	if o.Owner == "" {
		return misuse(codeInvalidParams, "%s needs params.owner: any name that the host gives to one agent", r.Method)
	}
	return nil
}

// onHost makes a task that needs the plugins, and launches them if it is the first.
func (s *server) onHost(owner string, run func(context.Context, *host.Host) (any, error)) task {
	return task{owner, func(ctx context.Context) (any, error) {
		h, err := s.plugins.host(ctx)
		if err != nil {
			return nil, err
		}
		return run(ctx, h)
	}}
}

func (s *server) cancel(r request) (task, error) {
	var params struct {
		ID json.RawMessage `json:"id"`
	}
	if err := decodeParams(r.Params, &params); err != nil {
		return task{}, err
	}
	if params.ID == nil {
		return task{}, misuse(codeInvalidParams, "cancel needs params.id: the id of the request to cancel")
	}
	s.inFlight.cancel(func(f *flight) bool { return f.id == string(params.ID) })
	return returning(struct{}{}), nil
}

func (s *server) context(r request) (task, error) {
	var params owned
	err := params.decode(r, &params)
	return s.onHost(params.Owner, func(ctx context.Context, h *host.Host) (any, error) {
		text, err := h.Context(ctx, params.Owner)
		return map[string]string{"text": text}, err
	}), err
}

func (s *server) release(r request) (task, error) {
	var params owned
	if err := params.decode(r, &params); err != nil {
		return task{}, err
	}
	earlier := s.inFlight.cancel(func(f *flight) bool { return f.owner == params.Owner })
	return task{run: func(ctx context.Context) (any, error) {
		// Otherwise an earlier call could open a session just after the release.
		for _, f := range earlier {
			<-f.handled
		}
		running := s.plugins.current.Load()
		if running == nil {
			return struct{}{}, nil
		}
		// A client that gives up waiting still wants the processes gone.
		return struct{}{}, running.host.Release(context.WithoutCancel(ctx), params.Owner)
	}}, nil
}
