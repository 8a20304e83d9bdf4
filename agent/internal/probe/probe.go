// Package probe is what the probes, in its subdirectories, have in common. A probe watches one
// subject, and starts, stops and fails alone.
package probe

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"go.uber.org/zap"

	"github.com/goagent/goagent/agent"
	"github.com/goagent/goagent/agent/internal/options"
	"github.com/goagent/goagent/exporter/snapshot"
	"github.com/goagent/goagent/jni"
	"github.com/goagent/goagent/jvmti"
)

// Probe describes a probe.
type Probe struct {
	Name string
	// Summary is one sentence, for the help text and the status page.
	Summary string
	Default bool
	// AskedFor tells whether options other than enable= call for the probe. It may be nil.
	AskedFor func(*options.Options) bool
	// TurnedOnBy names those options, if enable= is not enough.
	TurnedOnBy string
	NeedsJVMTI bool
	// Needs is an earlier probe that must be up.
	Needs   *Probe
	Metrics []*snapshot.Metric
	// Routes names the profiles and documents that Start serves.
	Routes []string
	// Start runs while the JVM waits, so it does little: it takes capabilities, and sets up hooks and
	// workers. Java code cannot run yet, unless the agent attached.
	Start func(*Context) error
}

// NotApplicable is the error of a probe that has nothing to watch on this JVM. The probe is then off
// and not down, which is a problem only if the user asked for it.
type NotApplicable string

func (n NotApplicable) Error() string { return string(n) }

// Context is a running probe's view of the agent.
type Context struct {
	*snapshot.Source
	*Host
	Log *zap.Logger

	name string
	ctx  context.Context
	stop context.CancelFunc

	mutex sync.Mutex
	envs  []jvmti.Env
}

// Done is closed when the probe has failed or the JVM is exiting.
func (c *Context) Done() <-chan struct{} { return c.ctx.Done() }

// NewEnv returns a JVMTI environment for this probe alone. If the probe fails, its events are turned off.
func (c *Context) NewEnv(capabilities jvmti.Capabilities) (jvmti.Env, error) {
	env, err := c.Agent.NewEnv(capabilities)
	switch {
	case errors.Is(err, jvmti.ErrNotAvailable) && c.Agent.Attached:
		return 0, NotApplicable(fmt.Sprintf("it needs the agent from start-up, with -agentpath (%v)", err))
	case errors.Is(err, jvmti.ErrNotAvailable):
		return 0, fmt.Errorf("%w; another agent, such as a debugger, may hold it", err)
	case err != nil:
		return 0, err
	}
	env.SetPanicHandler(func(p *jvmti.Panic) { c.Fail(p) })
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.envs = append(c.envs, env)
	return env, nil
}

// Guard runs f unless the probe has stopped. An error, panic or memory fault fails the probe.
func (c *Context) Guard(f func() error) {
	if c.ctx.Err() == nil {
		if err := agent.Protect(f); err != nil {
			c.Fail(err)
		}
	}
}

// Fail stops the probe, and says why in the log, on the status page and in goagent_probe_up.
func (c *Context) Fail(err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// While the JVM exits, calls into it fail as a matter of course.
	if c.ctx.Err() != nil {
		return
	}
	c.stop()
	if reason := NotApplicable(""); errors.As(err, &reason) {
		c.SetState(snapshot.Off, err.Error())
	} else {
		c.SetState(snapshot.Down, err.Error())
		c.Log.Error(fmt.Sprintf("the %s probe is down: %v", c.name, err))
	}
	if panicked := (*agent.PanicError)(nil); errors.As(err, &panicked) {
		c.Log.Debug(string(panicked.Stack))
	}
	if envs := c.envs; envs != nil {
		c.Agent.Go("goagent cleanup", func(context.Context, jni.Env) error { silence(envs); return nil })
	}
}

// silence keeps the environments themselves, because a callback may be using one.
func silence(envs []jvmti.Env) {
	for _, env := range envs {
		for event := jvmti.EventVMInit; event <= jvmti.EventVirtualThreadEnd; event++ {
			_ = env.DisableEvents(event)
		}
	}
}

// OnInit runs hook, under Guard, once Java code can run. The application's main waits for it.
func (c *Context) OnInit(hook func(jni.Env) error) {
	c.Agent.OnInit(func(env jni.Env) error {
		c.Guard(func() error { return hook(env) })
		return nil
	})
}

// Worker runs work, under Guard, as a Java thread. Its ctx ends when the probe stops. Each worker
// takes an OS thread for good, so prefer Poll or OnPoller where they will do.
func (c *Context) Worker(work func(ctx context.Context, env jni.Env) error) {
	c.Agent.Go("goagent "+c.name, func(_ context.Context, env jni.Env) error {
		c.Guard(func() error { return work(c.ctx, env) })
		return nil
	})
}

// Go runs work, under Guard, on a goroutine that never calls the JVM, and so goes on while it is frozen.
func (c *Context) Go(work func(ctx context.Context) error) {
	go c.Guard(func() error { return work(c.ctx) })
}
