package memory

import (
	"slices"

	"github.com/goagent/goagent/agent/internal/java"
	"github.com/goagent/goagent/agent/internal/management"
	"github.com/goagent/goagent/jni"
)

// history feeds a ledger from the JVM's record of each collector's last collection.
type history struct {
	reader        *reader
	jmm           management.JMM
	before, after jni.ObjectArray
	// seen holds the number of each collector's last known collection.
	seen []int64
	// late is true until the first poll after an attach, which takes no credit for the JVM's past.
	late   bool
	ledger *ledger
}

func newHistory(c *java.Calls, r *reader, usageClass jni.Class, attached bool) *history {
	usages := func() jni.ObjectArray {
		return java.Keep(c, java.Try(c, func() (jni.ObjectArray, error) { return c.Env.NewObjectArray(len(r.pools), usageClass, 0) }))
	}
	return &history{
		reader: r, jmm: management.FindJMM(c), before: usages(), after: usages(), late: attached,
		seen: make([]int64, len(r.collectors)), ledger: newLedger(len(r.pools), len(r.collectors)),
	}
}

// allocated returns the bytes allocated in each pool, given each collector's count of collections.
func (h *history) allocated(c *java.Calls, counts []int64) []int64 {
	var news []collection
	for i, collector := range h.reader.collectors {
		if counts[i] <= h.seen[i] {
			continue
		}
		number, end := h.jmm.LastCollection(c, collector.object, h.before, h.after)
		if forgetTornUsage(c) || c.Err != nil || number <= h.seen[i] {
			continue
		}
		last := collection{collector: i, end: end, before: h.used(c, h.before), after: h.used(c, h.after)}
		if !h.late {
			last.unseen = number - h.seen[i] - 1
		}
		h.seen[i] = number
		// The pause collectors of ZGC and Shenandoah record no sizes.
		if c.Err == nil && slices.Max(last.before) > 0 {
			news = append(news, last)
		}
	}
	h.late = false
	h.ledger.add(news)
	return h.ledger.allocated
}

func (h *history) used(c *java.Calls, usages jni.ObjectArray) (bytes []int64) {
	for _, object := range c.Elements(usages) {
		bytes = append(bytes, h.reader.takeUsage(c, object).used)
	}
	return bytes
}
