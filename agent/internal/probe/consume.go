package probe

import (
	"context"
	"time"

	"github.com/goagent/goagent/agent/capture"
	"github.com/goagent/goagent/exporter/snapshot"
)

// BatchTime is how long events gather before a probe reads them.
const BatchTime = 25 * time.Millisecond

// Consume publishes what update returns: at once, and then whenever ring has records, until ctx ends.
// It costs nothing while there are none. Update reads the ring.
func (c *Context) Consume(ctx context.Context, ring *capture.Ring, update func() ([]snapshot.Sample, error)) error {
	for ctx.Err() == nil {
		samples, err := update()
		if err != nil {
			return err
		}
		c.Publish(samples)
		c.MarkCurrent()
		ring.Wait(ctx, time.Hour)
		c.MarkAgeing()
		ring.Nap(ctx, BatchTime)
	}
	return nil
}
