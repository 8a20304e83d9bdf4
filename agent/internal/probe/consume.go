package probe

import (
	"context"
	"time"

	"github.com/goagent/goagent/agent/capture"
	"github.com/goagent/goagent/exporter/snapshot"
)

const (
	// BatchTime is how long events gather before a probe reads them.
	BatchTime = 25 * time.Millisecond
	// longestBatch is what that grows to while events keep coming: waking costs more than reading them.
	longestBatch = 200 * time.Millisecond
)

// Consume publishes what update returns: at once, and then whenever ring has records, until ctx ends.
// It costs nothing while there are none. Update reads the ring.
func (c *Context) Consume(ctx context.Context, ring *capture.Ring, update func() ([]snapshot.Sample, error)) error {
	for batch := BatchTime; ctx.Err() == nil; {
		samples, err := update()
		if err != nil {
			return err
		}
		c.Publish(samples)
		c.MarkCurrent()
		asleep := time.Now()
		ring.Wait(ctx, time.Hour)
		if batch = min(2*batch, longestBatch); time.Since(asleep) > batch {
			batch = BatchTime
		}
		c.MarkAgeing()
		ring.Nap(ctx, batch)
	}
	return nil
}
