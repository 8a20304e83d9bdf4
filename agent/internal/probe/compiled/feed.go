// Package compiled feeds a probe with the JVM's compiled code: what exists when the probe starts,
// and each load and unload from then on. The JVM's threads stay out of Go.
package compiled

/*
#cgo CFLAGS: -I${SRCDIR}/../../../capture
#cgo nocallback feed_mark
#include "feed.h"
*/
import "C"

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/goagent/goagent/agent/capture"
	"github.com/goagent/goagent/agent/internal/probe"
	"github.com/goagent/goagent/exporter/snapshot"
	"github.com/goagent/goagent/jni"
	"github.com/goagent/goagent/jvmti"
)

// Consumer receives the feed, on one goroutine that never calls the JVM.
//
// A replay, at the start and after events were dropped, reports all the code that exists. So Load
// can repeat itself, and Unload can name code that was never reported.
type Consumer interface {
	Load(Code)
	Unload(method jni.MethodID, address uintptr)
	// StartReplay and EndReplay bracket a replay: a method not loaded in between is gone. A replay
	// that lost events has no end, and another follows it.
	StartReplay()
	EndReplay()
	// Flush ends a batch of events, and returns the probe's samples.
	Flush() ([]snapshot.Sample, error)
}

// Options says what a feed carries.
type Options struct {
	// Event is the feed's label in goagent_events_dropped_total.
	Event string
	// Stubs adds the interpreter and the rest of the code that is no method's.
	Stubs bool
	// Bytes fills in Code.Bytes.
	Bytes bool
}

// Feed is a probe's subscription.
type Feed struct {
	// Lacks says why there are no tiers and compile ids, or is nil.
	Lacks error

	probe    *probe.Context
	env      jvmti.Env
	ring     *capture.Ring
	sink     *C.feed_sink
	replayed []jvmti.Event
	// lost asks for a replay.
	lost chan struct{}
	// The drops that a replay was asked for, and those before the present replay.
	answeredDrops, earlierDrops uint64
}

// NewFeed subscribes to the events, which gather until Run. Call both from the probe's Start.
func NewFeed(c *probe.Context, options Options) (*Feed, error) {
	env, err := c.NewEnv(jvmti.CanGenerateCompiledMethodLoadEvents)
	if err != nil {
		return nil, err
	}
	size := 256 << 10
	if options.Bytes {
		size = 4 << 20
	}
	f := &Feed{probe: c, env: env, lost: make(chan struct{}, 1), replayed: []jvmti.Event{jvmti.EventCompiledMethodLoad}}
	if f.ring, err = capture.NewRing(size); err != nil {
		return nil, err
	}
	sink := C.feed_sink{jvmti: C.uintptr_t(env), ring: (*C.capture_ring)(f.ring.Pointer()), copies_code: C.bool(options.Bytes)}
	sink.layout, f.Lacks = findLayout()
	if f.sink = C.feed_add_sink(sink); f.sink == nil {
		return nil, errors.New("too many probes follow compiled code")
	}
	c.CountDrops(options.Event, f.dropped)

	subscribe := func(event jvmti.Event, kind C.int) error {
		if err := env.SetRawCallback(event, uintptr(C.feed_callback(kind))); err != nil {
			return err
		}
		return env.EnableEvents(event)
	}
	err = errors.Join(subscribe(jvmti.EventCompiledMethodUnload, C.FEED_UNLOAD), subscribe(jvmti.EventCompiledMethodLoad, C.FEED_LOAD))
	if err == nil && options.Stubs {
		// Stubs go first: a scratch buffer among them may give way to a method before it is reported.
		f.replayed = []jvmti.Event{jvmti.EventDynamicCodeGenerated, jvmti.EventCompiledMethodLoad}
		err = subscribe(jvmti.EventDynamicCodeGenerated, C.FEED_STUB)
	}
	return f, err
}

func (f *Feed) dropped() uint64 {
	return atomic.LoadUint64((*uint64)(&f.sink.dropped))
}

// FlushSoon has the consumer's Flush called even if no event comes. Any goroutine may call it.
func (f *Feed) FlushSoon() {
	f.ring.Wake()
}

// Run feeds consumer until the probe stops. The channel is closed after the last Flush.
func (f *Feed) Run(consumer Consumer) <-chan struct{} {
	onPoller, finished := f.probe.OnPoller(), make(chan struct{})
	f.probe.Go(func(ctx context.Context) error { return f.keepReplaying(ctx, onPoller) })
	f.probe.Go(func(ctx context.Context) error {
		defer close(finished)
		update := func() ([]snapshot.Sample, error) {
			f.read(consumer)
			return consumer.Flush()
		}
		err := f.probe.Consume(ctx, f.ring, update)
		if err == nil {
			_, err = update()
		}
		return err
	})
	return finished
}

func (f *Feed) read(consumer Consumer) {
	f.ring.Read(func(kind uint32, record []byte) {
		switch kind {
		case C.FEED_LOAD, C.FEED_STUB:
			consumer.Load(decodeLoad(kind, record))
		case C.FEED_UNLOAD:
			unload, _ := capture.As[C.feed_unload](record)
			consumer.Unload(jni.MethodID(unload.method), uintptr(unload.address))
		case C.FEED_REPLAY_START:
			dropped, _ := capture.As[uint64](record)
			f.earlierDrops = *dropped
			consumer.StartReplay()
		case C.FEED_REPLAY_END:
			if dropped, _ := capture.As[uint64](record); *dropped == f.earlierDrops {
				consumer.EndReplay()
			}
		}
	})
	if dropped := f.dropped(); dropped != f.answeredDrops {
		f.answeredDrops = dropped
		select {
		case f.lost <- struct{}{}:
		default:
		}
	}
}

// keepReplaying replays at the start, because even an agent loaded with the JVM misses the first
// compilations, and again after each loss.
func (f *Feed) keepReplaying(ctx context.Context, onPoller func(context.Context, func(jni.Env) error) error) error {
	for {
		var took time.Duration
		err := onPoller(ctx, func(jni.Env) error {
			defer func(start time.Time) { took = time.Since(start) }(time.Now())
			return f.replay()
		})
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-f.lost:
		}
		// The pause lets the burst pass, and keeps replays to a small share of the time.
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(min(time.Second+10*took, 15*time.Second)):
		}
	}
}

func (f *Feed) replay() error {
	C.feed_mark(f.sink, C.FEED_REPLAY_START)
	for _, event := range f.replayed {
		if err := f.env.GenerateEvents(event); err != nil {
			return err
		}
	}
	C.feed_mark(f.sink, C.FEED_REPLAY_END)
	return nil
}

// Await waits, from an exit hook, for the channel that Run returned. It gives up rather than hold the JVM.
func Await(finished <-chan struct{}) bool {
	select {
	case <-finished:
		return true
	case <-time.After(250 * time.Millisecond):
		return false
	}
}
