package management

import (
	"github.com/goagent/goagent/agent/internal/java"
	"github.com/goagent/goagent/agent/internal/probe"
	"github.com/goagent/goagent/exporter/snapshot"
	"github.com/goagent/goagent/jni"
)

// Reader takes one poll's samples.
type Reader func(*java.Calls) []snapshot.Sample

// Poll publishes what a Reader returns, once each interval. The first poll makes the Reader with
// open, as does the next one if the heap was full.
func Poll(p *probe.Context, open func(*java.Calls) Reader) {
	var read Reader
	p.Poll(func(env jni.Env) ([]snapshot.Sample, error) {
		c := &java.Calls{Env: env}
		if read == nil {
			opened := open(c)
			if c.Err != nil {
				return nil, c.Err
			}
			read = opened
		}
		samples := read(c)
		return samples, c.Err
	})
}
