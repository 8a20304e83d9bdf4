// Package breakpoint is what break= shares with the natives: the JVM's one set of breakpoints, and the
// search for classes by name.
package breakpoint

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/goagent/goagent/agent/internal/probe"
	"github.com/goagent/goagent/jni"
	"github.com/goagent/goagent/jvmti"
)

// Listener is told when a thread reaches one of its sites. It has one of the two functions.
type Listener struct {
	// Count sees every hit, and must not block.
	Count func()
	// Hold may keep the thread. The oldest listener is asked first, and none after one returns true.
	Hold func(jni.Env, jvmti.Thread) bool
}

// Table shares the JVM's breakpoints among listeners.
//
// Any application thread can be suspended inside a JVMTI call, so no lock covers one. Setting needs none,
// because it can be repeated. Clearing is left to the agent's own thread, which others can wait for.
type Table struct {
	tool     jvmti.Env
	onPoller func(context.Context, func(jni.Env) error) error
	ctx      context.Context

	mutex    sync.Mutex
	sites    map[jvmti.Frame]*site
	sweeping bool
}

type site struct {
	// listeners is replaced, never changed, so that a hit can read it unlocked.
	listeners []*Listener
	// cleared is set while the breakpoint is being cleared, and closed afterwards.
	cleared chan struct{}
}

// shared is the one Table, since one environment at most can set breakpoints.
var shared *Table

// Shared returns the table, for use from the probe's later OnInit hooks on. Call it from Start.
func Shared(c *probe.Context) (*Table, error) {
	table := shared
	if table == nil {
		// Not c.NewEnv: the table must outlast the failure of one probe.
		tool, err := c.Agent.NewEnv(0)
		if err != nil {
			return nil, err
		}
		table = &Table{tool: tool, onPoller: c.OnPoller(), ctx: c.Agent.Context(), sites: map[jvmti.Frame]*site{}}
		tool.SetPanicHandler(func(p *jvmti.Panic) { c.Agent.OnError(p) })
		if err := tool.SetEventCallbacks(jvmti.Callbacks{Breakpoint: table.hit}); err != nil {
			return nil, err
		}
		shared = table
		// Java threads now enter Go, and block in it. With one processor, each such call would hold up the others for a moment.
		runtime.GOMAXPROCS(2)
	}
	if err := Reserve(c, table.tool, jvmti.CanGenerateBreakpointEvents); err != nil {
		return nil, err
	}
	c.OnInit(func(jni.Env) error { return table.tool.EnableEvents(jvmti.EventBreakpoint) })
	return table, nil
}

func (t *Table) hit(env jni.Env, thread jvmti.Thread, at jvmti.Frame) {
	var listeners []*Listener
	t.mutex.Lock()
	if s := t.sites[at]; s != nil {
		listeners = s.listeners
	}
	t.mutex.Unlock()
	for _, l := range listeners {
		if l.Count != nil {
			l.Count()
		}
	}
	for _, l := range listeners {
		if l.Hold != nil && l.Hold(env, thread) {
			return
		}
	}
}

// Add sets a listener's breakpoints, or renews them. It tells whether the JVM lacked any.
// HotSpot keeps a class loaded while it has a breakpoint, so call Remove in the end, even after an error.
func (t *Table) Add(l *Listener, sites []jvmti.Frame) (lacked bool, _ error) {
	for _, at := range sites {
		for cleared := t.list(l, at); cleared != nil; cleared = t.list(l, at) {
			<-cleared
		}
		switch err := t.tool.SetBreakpoint(at.Method, at.Location); {
		case err == nil:
			lacked = true
		case !errors.Is(err, jvmti.ErrDuplicate):
			return lacked, err
		}
	}
	return lacked, nil
}

// list adds a listener to a site, or returns what to wait for first.
func (t *Table) list(l *Listener, at jvmti.Frame) <-chan struct{} {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	s := t.sites[at]
	if s == nil {
		s = &site{}
		t.sites[at] = s
	}
	if s.cleared == nil && !slices.Contains(s.listeners, l) {
		s.listeners = append(slices.Clip(s.listeners), l)
	}
	return s.cleared
}

// Remove undoes Add. Breakpoints that are left without a listener go a moment later.
func (t *Table) Remove(l *Listener, sites []jvmti.Frame) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, at := range sites {
		if s := t.sites[at]; s != nil {
			s.listeners = slices.DeleteFunc(slices.Clone(s.listeners), func(other *Listener) bool { return other == l })
		}
	}
	if !t.sweeping {
		t.sweeping = true
		go func() { _ = t.onPoller(t.ctx, t.sweep) }()
	}
}

func (t *Table) sweep(jni.Env) error {
	for at, s := t.nextUnused(); s != nil; at, s = t.nextUnused() {
		// This fails only if the breakpoint is gone already.
		_ = t.tool.ClearBreakpoint(at.Method, at.Location)
		t.mutex.Lock()
		delete(t.sites, at)
		t.mutex.Unlock()
		close(s.cleared)
	}
	return nil
}

func (t *Table) nextUnused() (jvmti.Frame, *site) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for at, s := range t.sites {
		if len(s.listeners) == 0 {
			s.cleared = make(chan struct{})
			return at, s
		}
	}
	t.sweeping = false
	return jvmti.Frame{}, nil
}
