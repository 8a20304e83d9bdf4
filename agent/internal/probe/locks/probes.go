// Package locks measures waits for monitors and java.util.concurrent locks, and finds who held them.
//
// Every wait is timed in C (waits.c). Stacks are taken for all of them while they are few, and for a
// sample otherwise. One worker (tracker.go) serves the four probes of this package.
package locks

import (
	"context"
	"time"

	"github.com/goagent/goagent/agent/internal/probe"
	"github.com/goagent/goagent/exporter/snapshot"
	"github.com/goagent/goagent/jni"
	"github.com/goagent/goagent/jvmti"
)

// namedSites is how many series of each kind carry a method's name.
const namedSites = 30

var (
	siteLabels = []string{"kind", "class", "method"}

	waitSeconds = &snapshot.Metric{
		Name: "jvm_lock_wait_seconds", Type: snapshot.TypeHistogram, Labels: []string{"kind"}, MaxLabelSets: 2,
		Help: "Finished waits for a monitor, and parks on a java.util.concurrent lock.",
	}
	waiterSeconds = &snapshot.Metric{
		Name: "jvm_lock_waiter_seconds_total", Type: snapshot.TypeCounter, Labels: siteLabels, MaxLabelSets: 2 * (namedSites + 1),
		Help: "Time spent waiting for locks, by the method that waited. Above about 50 waits a second, the split by method is an estimate from samples.",
	}
	holderSeconds = &snapshot.Metric{
		Name: "jvm_lock_holder_seconds_total", Type: snapshot.TypeCounter, Labels: siteLabels, MaxLabelSets: 2 * (namedSites + 1),
		Help: "Time that others waited for locks, by the method that held the lock meanwhile. The split by method is an estimate from samples.",
	}
	pinnedSeconds = &snapshot.Metric{
		Name: "jvm_virtual_thread_pinned_seconds", Type: snapshot.TypeHistogram,
		Help: "Parks and sleeps in which a virtual thread kept its carrier thread.",
	}
	pinnerSeconds = &snapshot.Metric{
		Name: "jvm_virtual_thread_pinned_method_seconds_total", Type: snapshot.TypeCounter, Labels: []string{"method"}, MaxLabelSets: namedSites + 1,
		Help: "Pinned time, by the method that pinned. Above about 50 waits a second, the split by method is an estimate from samples.",
	}
)

// The probes. Probe comes first, and the others need it.
var (
	Probe = &probe.Probe{
		Name: "locks", Summary: "Waits for monitors, by lock class and waiting method.",
		Default: true, NeedsJVMTI: true, Metrics: []*snapshot.Metric{waitSeconds, waiterSeconds}, Routes: []string{"block"}, Start: startLocks,
	}
	JUCProbe = &probe.Probe{
		Name: "juc", Summary: "Waits for ReentrantLock, ReentrantReadWriteLock and StampedLock.",
		Default: true, NeedsJVMTI: true, Needs: Probe, Start: startJUC,
	}
	HoldersProbe = &probe.Probe{
		Name: "holders", Summary: "The methods that hold locks while others wait.",
		Default: true, NeedsJVMTI: true, Needs: Probe, Metrics: []*snapshot.Metric{holderSeconds}, Routes: []string{"mutex"}, Start: startHolders,
	}
	PinningProbe = &probe.Probe{
		Name: "pinning", Summary: "Virtual threads that block their carrier, by the method that pinned them.",
		Default: true, NeedsJVMTI: true, Needs: Probe, Metrics: []*snapshot.Metric{pinnedSeconds, pinnerSeconds}, Start: startPinning,
	}
)

// shared is the tracker of this JVM. The probes fill it in as they start, before its worker runs.
var shared *tracker

func startLocks(c *probe.Context) error {
	env, err := c.NewEnv(jvmti.CanGenerateMonitorEvents)
	if err != nil {
		return err
	}
	ring, err := startCapture(env)
	if err != nil {
		return err
	}
	t := newTracker(c, env, ring)
	shared = t
	c.CountDrops("lock", ring.Dropped)
	serveProfile(c, "block", t.waiters)
	c.Publish(t.waiterSamples())
	c.OnInit(func(jniEnv jni.Env) error {
		if err := identifyThreads(jniEnv); err != nil {
			return err
		}
		want(c, monitorWait)
		return env.EnableEvents(jvmti.EventMonitorContendedEnter, jvmti.EventMonitorContendedEntered)
	})
	c.Worker(t.run)
	return nil
}

func startJUC(c *probe.Context) error {
	shared.juc = c
	return shared.patcher.prepare(c)
}

func startPinning(c *probe.Context) error {
	if c.JDK < 21 {
		return probe.NotApplicable("virtual threads need JDK 21")
	}
	shared.pinning = c
	return shared.patcher.prepare(c)
}

func startHolders(c *probe.Context) error {
	shared.holding = c
	shared.sampler = newSampler(c, shared)
	serveProfile(c, "mutex", shared.holders)
	return nil
}

func serveProfile(c *probe.Context, name string, from *ledger) {
	start := time.Now()
	c.ServeProfile(name, func(context.Context, time.Duration) (*snapshot.Profile, error) {
		contentions := snapshot.ValueType{Type: "contentions", Unit: "count"}
		return &snapshot.Profile{
			SampleTypes: []snapshot.ValueType{contentions, {Type: "delay", Unit: "nanoseconds"}}, DefaultSampleType: "delay",
			PeriodType: contentions, Period: 1, Start: start, Duration: time.Since(start), Samples: from.profile.Samples(),
		}, nil
	})
}
