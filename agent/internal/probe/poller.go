package probe

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/goagent/goagent/agent"
	"github.com/goagent/goagent/agent/capture"
	"github.com/goagent/goagent/exporter/snapshot"
	"github.com/goagent/goagent/jni"
)

const (
	// settleTime leaves the first moments to the application, and spares a short-lived one the polls.
	settleTime = 100 * time.Millisecond
	// fullHeapPause is the rest after a poll found the heap full: each try costs the JVM a full collection.
	fullHeapPause = 10 * time.Second
)

// Poll publishes what read returns, once each interval. All probes' polls take turns on one Java
// thread, each in a local frame. An OutOfMemoryError only leaves the samples to age; any other
// error fails the probe. Call Poll from Start.
func (c *Context) Poll(read func(jni.Env) ([]snapshot.Sample, error)) {
	c.MarkAgeing()
	c.poller.polls = append(c.poller.polls, &poll{probe: c, read: read})
	c.poller.wanted = true
}

// OnPoller returns a function that runs a short job on the polling thread, in a local frame, for a
// goroutine that must not call the JVM itself. The function returns early if ctx ends, while the
// job may still run. Call OnPoller from Start.
func (c *Context) OnPoller() func(ctx context.Context, job func(jni.Env) error) error {
	c.poller.wanted = true
	return func(ctx context.Context, job func(jni.Env) error) error {
		result := make(chan error, 1)
		jobs := c.poller.jobs
		run := func(env jni.Env) {
			if ctx.Err() != nil {
				return
			}
			err := agent.Protect(func() error { return env.WithLocalFrame(32, func() error { return job(env) }) })
			if panicked := (*agent.PanicError)(nil); errors.As(err, &panicked) {
				c.Fail(err)
			}
			result <- err
		}
		for {
			select {
			case jobs <- run:
				jobs = nil
				c.poller.alarm.Wake()
			case err := <-result:
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

type poll struct {
	probe *Context
	read  func(jni.Env) ([]snapshot.Sample, error)
}

type poller struct {
	interval time.Duration
	wanted   bool
	polls    []*poll
	jobs     chan func(jni.Env)
	// alarm carries no records. The poller sleeps on it, because a Go timer would wake three threads for each poll.
	alarm     *capture.Ring
	firstPoll chan struct{}
}

func newPoller(interval time.Duration) (*poller, error) {
	alarm, err := capture.NewRing(0)
	return &poller{interval: interval, jobs: make(chan func(jni.Env), 1), alarm: alarm, firstPoll: make(chan struct{})}, err
}

func (p *poller) start(a *agent.Agent) {
	if p.wanted {
		a.Go("goagent poller", p.run)
	} else {
		close(p.firstPoll)
	}
}

func (p *poller) run(ctx context.Context, env jni.Env) error {
	announce := sync.OnceFunc(func() { close(p.firstPoll) })
	for due := time.Now().Add(settleTime); ctx.Err() == nil; {
		if now := time.Now(); !now.Before(due) {
			// The margin keeps values within the interval when a poll is slow or late.
			due = now.Add(p.interval - p.interval/20)
			if heapIsFull := p.pollAll(env); heapIsFull {
				due = time.Now().Add(max(p.interval, fullHeapPause))
			}
			announce()
		}
		select {
		case job := <-p.jobs:
			job(env)
		default:
			p.alarm.Wait(ctx, time.Until(due))
		}
	}
	return nil
}

func (p *poller) pollAll(env jni.Env) (heapIsFull bool) {
	for _, poll := range p.polls {
		poll.probe.Guard(func() error {
			return env.WithLocalFrame(64, func() error {
				samples, err := poll.read(env)
				if errors.Is(err, jni.ErrOutOfMemory) {
					heapIsFull = true
					return nil
				}
				if err == nil {
					poll.probe.Publish(samples)
					poll.probe.MarkAgeing()
				}
				return err
			})
		})
	}
	return heapIsFull
}
