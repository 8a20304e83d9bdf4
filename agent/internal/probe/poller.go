package probe

import (
	"context"
	"errors"
	"time"

	"github.com/goagent/goagent/agent"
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
	interval  time.Duration
	wanted    bool
	polls     []*poll
	jobs      chan func(jni.Env)
	firstPoll chan struct{}
}

func newPoller(interval time.Duration) *poller {
	return &poller{interval: interval, jobs: make(chan func(jni.Env)), firstPoll: make(chan struct{})}
}

func (p *poller) start(a *agent.Agent) {
	if p.wanted {
		a.Go("goagent poller", p.run)
	} else {
		close(p.firstPoll)
	}
}

func (p *poller) run(ctx context.Context, env jni.Env) error {
	timer := time.NewTimer(settleTime)
	for first := true; ; {
		select {
		case <-ctx.Done():
			return nil
		case job := <-p.jobs:
			job(env)
		case <-timer.C:
			// The margin keeps values within the interval when a poll is slow or late.
			timer.Reset(p.interval - p.interval/20)
			if heapIsFull := p.pollAll(env); heapIsFull {
				timer.Reset(max(p.interval, fullHeapPause))
			}
			if first {
				close(p.firstPoll)
				first = false
			}
		}
	}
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
