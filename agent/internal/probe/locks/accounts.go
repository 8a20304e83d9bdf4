package locks

import (
	"time"

	"github.com/goagent/goagent/exporter/snapshot"
	"github.com/goagent/goagent/jni"
)

// account books a finished wait or a release.
func (t *tracker) account(env jni.Env, w wait) {
	t.changed = true
	if w.kind == release {
		within(t.holding, func() error {
			if l := t.registry.locks[w.lock]; l != nil {
				if holder := t.sites.releaser(env, t.registry.classOf(l, jucWait), w.frames); holder != nil {
					l.releases.add(hold{l.acquiredBy(w.thread), w.end, holder}, t.holders)
				}
			}
			return nil
		})
		return
	}

	duration, tick := w.end-w.start, t.budget.tick()
	t.durations[w.kind].Observe(duration)
	if w.kind == pinnedWait {
		within(t.pinning, func() error {
			t.pinned.add(t.sites.pinner(env, t.pinned, w.frames), w, tick, t.pinners)
			return nil
		})
		return
	}
	l := t.registry.finished(w)
	class := t.registry.classOf(l, w.kind)
	class.add(t.sites.waiter(env, class, w.frames), w, tick, t.waiters)
	switch {
	case t.holding == nil:
	case l == nil:
		t.holders.charge(class.unknownSite(), 1, duration)
	case w.kind == jucWait:
		l.releases.charge(w, t.holders)
	default:
		l.sightings.owed.add(w)
	}
}

// settle charges what has waited long enough for a sample, and publishes.
func (t *tracker) settle(env jni.Env, now time.Duration) {
	t.budget.spend(takeStacksWanted(), now-t.lastSettled)
	setTickBits(t.budget.tickBits)
	t.lastSettled = now
	before := t.waiters.charges + t.holders.charges + t.pinners.charges
	t.pinned.settle(now, t.pinners)
	for _, class := range t.registry.classes {
		class.settle(now, t.waiters)
	}
	for _, l := range t.registry.locks {
		l.sightings.settle(now, l.waiters > 0, t.registry.classOf(l, monitorWait), t.holders)
		l.releases.settle(now, t.registry.classOf(l, jucWait), t.holders)
	}
	t.registry.expire(env, now)
	if !t.changed && before == t.waiters.charges+t.holders.charges+t.pinners.charges {
		return
	}
	t.changed = false
	t.locks.Publish(t.waiterSamples())
	within(t.holding, func() error { t.holding.Publish(t.holders.samples(holderSeconds)); return nil })
	within(t.pinning, func() error {
		t.pinning.Publish(append(t.pinners.samples(pinnerSeconds), pinnedSeconds.OfHistogram(&t.durations[pinnedWait])))
		return nil
	})
}

func (t *tracker) waiterSamples() []snapshot.Sample {
	samples := append(t.waiters.samples(waiterSeconds), waitSeconds.OfHistogram(&t.durations[monitorWait], monitorWait.String()))
	if isWanted(jucWait) {
		samples = append(samples, waitSeconds.OfHistogram(&t.durations[jucWait], jucWait.String()))
	}
	return samples
}
