package locks

import (
	"context"
	"time"

	"github.com/goagent/goagent/agent/capture"
	"github.com/goagent/goagent/agent/internal/probe"
	"github.com/goagent/goagent/agent/internal/stacks"
	"github.com/goagent/goagent/exporter/snapshot"
	"github.com/goagent/goagent/jni"
	"github.com/goagent/goagent/jvmti"
)

const (
	settleInterval = 200 * time.Millisecond
	// pinningDelay keeps the 10 ms that VirtualThread takes to patch out of the way of a short-lived JVM.
	pinningDelay = 30 * time.Millisecond
)

// tracker is the worker's state.
type tracker struct {
	// locks is always set; each of the others only if its probe started.
	locks, juc, holding, pinning *probe.Context

	tool     jvmti.Env
	ring     *capture.Ring
	patcher  patcher
	registry *registry
	sites    *siteFinder
	sampler  *sampler

	durations                 [pinnedWait + 1]snapshot.Histogram
	waiters, holders, pinners *ledger
	pinned                    *lockClass

	budget      budget
	lastSettled time.Duration
	changed     bool
}

func newTracker(c *probe.Context, tool jvmti.Env, ring *capture.Ring) *tracker {
	return &tracker{
		locks: c, tool: tool, ring: ring, registry: newRegistry(c.JVMTI), sites: &siteFinder{c.JVMTI, stacks.NewResolver(c.JVMTI), c.JDK},
		waiters: newLedger(), holders: newLedger(), pinners: newLedger(), pinned: &lockClass{kind: pinnedWait}, changed: true,
	}
}

// within runs f as part of a probe, if that one started and has not failed.
func within(c *probe.Context, f func() error) {
	if c != nil {
		c.Guard(f)
	}
}

func (t *tracker) watchJUC(env jni.Env) {
	within(t.juc, func() error {
		if err := findJUCBlockers(env); err != nil {
			return err
		}
		want(t.juc, jucWait)
		within(t.holding, func() error { want(t.holding, release); return nil })
		return t.patcher.apply(env, parkPatch)
	})
}

func (t *tracker) watchPinning(env jni.Env) {
	within(t.pinning, func() error {
		want(t.pinning, pinnedWait)
		return t.patcher.apply(env, pinPatch)
	})
}

func (t *tracker) run(ctx context.Context, env jni.Env) error {
	defer func() {
		for _, dependent := range []*probe.Context{t.juc, t.holding, t.pinning} {
			within(dependent, func() error { return probe.NotApplicable("it needs the locks probe") })
		}
	}()
	if err := env.WithLocalFrame(64, func() error { t.watchJUC(env); return nil }); err != nil {
		return err
	}
	reportsWaiters.Store(isWanted(jucWait))
	defer reportsWaiters.Store(false)
	t.ring.Nap(ctx, pinningDelay)
	if err := env.WithLocalFrame(64, func() error { t.watchPinning(env); return nil }); err != nil {
		return err
	}
	for ctx.Err() == nil {
		var busy, quiet time.Duration
		t.locks.MarkAgeing()
		if err := env.WithLocalFrame(64, func() error { busy, quiet = t.step(env); return nil }); err != nil {
			return err
		}
		t.locks.MarkCurrent()
		// During a nap, the threads that wait do not wake the worker.
		t.ring.Nap(ctx, busy)
		if quiet > busy {
			t.ring.Wait(ctx, quiet-busy)
		}
	}
	return nil
}

// step does what is due. It returns how long to rest in any case, and how long if no wait begins or ends.
func (t *tracker) step(env jni.Env) (busy, quiet time.Duration) {
	records := readRecords(t.ring,
		func(k kind, id int64, object jni.Object) { t.registry.introduce(env, k, id, object) },
		func(w wait) { t.account(env, w) })
	now := capture.Now()
	oldest := t.survey(env, now)
	hasLongWait.Store(now-oldest > longWait)
	busy, quiet = t.budget.stretch(probe.BatchTime), time.Hour
	if oldest < now || !t.registry.isEmpty() {
		quiet = time.Second
	}
	if records > 0 || t.changed {
		quiet = settleInterval
	}
	within(t.holding, func() error {
		next, err := t.sampler.sampleIfDue(env, now)
		busy, quiet = min(busy, next), min(quiet, next)
		return err
	})
	if now-t.lastSettled >= settleInterval {
		t.settle(env, now)
	}
	return busy, quiet
}

// survey notes who waits now, and returns the start of the oldest wait, or now.
func (t *tracker) survey(env jni.Env, now time.Duration) (oldest time.Duration) {
	oldest = now
	t.registry.forgetWaiters()
	for w := range inProgress() {
		oldest = min(oldest, w.start)
		t.registry.noteWaiter(env, w, now)
	}
	return oldest
}
