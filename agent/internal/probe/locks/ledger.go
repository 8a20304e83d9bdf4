package locks

import (
	"time"

	"github.com/goagent/goagent/agent/internal/stacks"
	"github.com/goagent/goagent/exporter/snapshot"
)

const profiledStacks = 1024

// site is a place in the code that time is charged to.
type site struct {
	kind kind
	siteName
	stack *stacks.Stack
}

type siteName struct{ class, method string }

// ledger feeds a metric and a profile with the same charges, so that their totals agree.
type ledger struct {
	byKind  [pinnedWait + 1]*snapshot.Top[siteName]
	profile *stacks.Table
	charges int
}

func newLedger() *ledger {
	return &ledger{profile: stacks.NewTable(profiledStacks)}
}

func (l *ledger) charge(to *site, count int64, duration time.Duration) {
	if l.byKind[to.kind] == nil {
		l.byKind[to.kind] = snapshot.NewTop[siteName](namedSites)
	}
	if to.class == snapshot.Other {
		l.byKind[to.kind].AddOther(duration.Seconds())
	} else {
		l.byKind[to.kind].Add(to.siteName, duration.Seconds())
	}
	l.profile.Add(to.stack, count, int64(duration))
	l.charges++
}

func (l *ledger) samples(metric *snapshot.Metric) (samples []snapshot.Sample) {
	for k, top := range l.byKind {
		if top == nil {
			continue
		}
		named, rest := top.Ranking()
		if rest > 0 {
			named = append(named, snapshot.Ranked[siteName]{Key: siteName{snapshot.Other, snapshot.Other}, Total: rest})
		}
		for _, entry := range named {
			labels := []string{kind(k).String(), entry.Key.class, entry.Key.method}
			samples = append(samples, metric.Of(entry.Total, labels[len(labels)-len(metric.Labels):]...))
		}
	}
	return samples
}

// debt is waiting time that has not been charged to a site yet.
type debt struct {
	count    int64
	duration time.Duration
	since    time.Duration
}

func (d *debt) add(w wait) {
	if d.count == 0 {
		d.since = w.end
	}
	d.count++
	d.duration += w.end - w.start
}

func (d *debt) isOlder(age, now time.Duration) bool {
	return d.count > 0 && now-d.since > age
}

func (d *debt) pay(to *site, in *ledger) {
	if d.count > 0 {
		in.charge(to, d.count, d.duration)
	}
	*d = debt{}
}
