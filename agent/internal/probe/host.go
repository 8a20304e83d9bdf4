package probe

import (
	"cmp"
	"context"
	"fmt"

	"go.uber.org/zap"

	"github.com/goagent/goagent/agent"
	"github.com/goagent/goagent/agent/internal/options"
	"github.com/goagent/goagent/exporter/snapshot"
	"github.com/goagent/goagent/jvmti"
)

// Host is what the probes of one agent share.
type Host struct {
	Agent   *agent.Agent
	Options *options.Options
	// JVMTI is for queries, and has line numbers, source file names and bytecodes. It is 0 with jvmti=false.
	JVMTI jvmti.Env
	// JDK is the feature release, such as 17. It is 0 with jvmti=false.
	JDK int

	poller *poller
}

// NewHost takes the shared JVMTI environment, unless the options forbid it.
func NewHost(a *agent.Agent, o *options.Options) (host *Host, err error) {
	host = &Host{Agent: a, Options: o}
	if host.poller, err = newPoller(o.Interval); err != nil {
		return nil, err
	}
	if o.JVMTI {
		host.JVMTI, err = a.NewEnv(jvmti.CanGetLineNumbers | jvmti.CanGetSourceFileName | jvmti.CanGetBytecodes)
		if err != nil {
			return nil, fmt.Errorf("cannot use JVMTI: %w; jvmti=false runs the probes that need none", err)
		}
		host.JDK = host.JVMTI.FeatureVersion()
	}
	return host, nil
}

// Start puts each probe on the board, and starts those that are wanted. It returns what was wanted
// and could not be done, which it has logged.
func (h *Host) Start(probes []*Probe, board *snapshot.Board, log *zap.Logger) (problems []string) {
	sources := map[*Probe]*snapshot.Source{}
	for _, p := range probes {
		source := board.Add(p.Name, p.Summary, p.Routes...)
		sources[p] = source
		enabled, named := h.Options.Probes[p.Name]
		implied := p.AskedFor != nil && p.AskedFor(h.Options)
		askedFor := enabled || implied
		switch {
		case named && !enabled:
			source.SetState(snapshot.Off, "disable="+p.Name+" was given")
		case !askedFor && !p.Default, p.TurnedOnBy != "" && !implied:
			source.SetState(snapshot.Off, "add "+cmp.Or(p.TurnedOnBy, "enable="+p.Name)+" to the agent's options")
		case p.NeedsJVMTI && !h.Options.JVMTI:
			source.SetState(snapshot.Off, "it needs JVMTI, and jvmti=false was given")
		case p.Needs != nil && sources[p.Needs].Status().State != snapshot.Up:
			source.SetState(snapshot.Off, "it needs the "+p.Needs.Name+" probe")
		default:
			source.SetState(snapshot.Up, "")
			c := &Context{Source: source, Host: h, Log: log, name: p.Name}
			c.ctx, c.stop = context.WithCancel(h.Agent.Context())
			c.Guard(func() error { return p.Start(c) })
		}

		status := source.Status()
		problem := fmt.Sprintf("the %s probe is %s: %s", p.Name, status.State, status.Reason)
		if status.State == snapshot.Off && askedFor {
			log.Warn(problem)
		}
		if status.State == snapshot.Down || status.State == snapshot.Off && askedFor {
			problems = append(problems, problem)
		}
	}
	h.poller.start(h.Agent)
	return problems
}

// FirstPoll is closed once every polled probe has published or failed.
func (h *Host) FirstPoll() <-chan struct{} {
	return h.poller.firstPoll
}
