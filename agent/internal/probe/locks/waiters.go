package locks

import (
	"time"

	"github.com/goagent/goagent/agent/internal/stacks"
	"github.com/goagent/goagent/exporter/snapshot"
)

// patience is how long time stays uncharged in the hope of a sample.
const patience = time.Second

// lockClass gives the waits that have no stack to those that have, among the locks of one class.
type lockClass struct {
	kind    kind
	name    string
	seen    time.Duration
	expired bool

	unsampled debt
	latest    *site
}

// add takes nil for a wait without a stack.
func (c *lockClass) add(at *site, w wait, tick time.Duration, in *ledger) {
	c.seen = max(c.seen, w.end)
	if at == nil {
		c.unsampled.add(w)
		return
	}
	in.charge(at, 1, w.end-w.start)
	c.latest = at
	// A wait longer than the tick is certain to get a stack, so it stands for no other.
	if w.end-w.start < tick {
		c.unsampled.pay(at, in)
	}
}

func (c *lockClass) settle(now time.Duration, in *ledger) {
	if c.unsampled.isOlder(patience, now) {
		if c.latest == nil {
			c.unsampled.pay(c.unknownSite(), in)
		} else {
			c.unsampled.pay(c.latest, in)
		}
	}
}

func (c *lockClass) site(method string, frames []snapshot.Frame) *site {
	return &site{c.kind, siteName{c.name, method}, stacks.Intern(frames, "kind", c.kind.String(), "class", c.name)}
}

func (c *lockClass) unknownSite() *site {
	return c.site(stacks.Unknown, []snapshot.Frame{{Function: stacks.Unknown}})
}
