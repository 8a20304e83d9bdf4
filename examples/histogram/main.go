// Histogram is an agent that lists the classes that fill the heap, on `kill -QUIT PID`. The
// request is buffered, and a worker walks the heap. The JVM stands still during the walk.
//
//	go build -buildmode=c-shared -o libhistogram.so ./examples/histogram
//	java -agentpath:./libhistogram.so ...
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/goagent/goagent/agent"
	"github.com/goagent/goagent/agent/capture"
	"github.com/goagent/goagent/jni"
	"github.com/goagent/goagent/jvmti"
)

func init() { agent.Register(load) }

func main() {}

func load(a *agent.Agent) error {
	tool, err := a.NewEnv(jvmti.CanTagObjects)
	if err != nil {
		return err
	}
	requests, err := capture.NewEvents(tool, capture.Options{}, jvmti.EventDataDumpRequest)
	if err != nil {
		return err
	}
	a.Go("heap histogram", func(ctx context.Context, env jni.Env) error {
		return requests.Run(ctx, env, func(*capture.Record) error { return printHistogram(tool) })
	})
	return tool.EnableEvents(jvmti.EventDataDumpRequest)
}

type row struct {
	class          string
	objects, bytes int64
}

func printHistogram(tool jvmti.Env) error {
	classes, err := tool.GetLoadedClasses()
	if err != nil {
		return err
	}
	// A walk knows an object's class only by its tag, so each class is tagged with its row.
	rows := []row{{class: "(classes loaded just now)"}}
	for _, class := range classes {
		signature, _, err := tool.GetClassSignature(class)
		if err = errors.Join(err, tool.SetTag(jni.Object(class), int64(len(rows)))); err != nil {
			return err
		}
		rows = append(rows, row{class: signature})
	}
	if err := tool.ForceGarbageCollection(); err != nil {
		return err
	}
	count := func(object jvmti.HeapObject) jvmti.Visit {
		rows[object.ClassTag].objects++
		rows[object.ClassTag].bytes += object.Size
		return jvmti.VisitNext
	}
	if err := tool.IterateThroughHeap(0, 0, jvmti.HeapCallbacks{Object: count}); err != nil {
		return err
	}

	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(b.bytes, a.bytes) })
	table := fmt.Appendf(nil, "%10s %12s  %s\n", "objects", "bytes", "class")
	for _, r := range rows[:min(len(rows), 20)] {
		table = fmt.Appendf(table, "%10d %12d  %s\n", r.objects, r.bytes, r.class)
	}
	agent.WriteStderr(table)
	return nil
}
