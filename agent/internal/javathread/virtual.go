package javathread

import (
	"github.com/goagent/goagent/agent/internal/java"
	"github.com/goagent/goagent/jni"
)

// UsesVirtual tells whether the application has used virtual threads. It does not initialise the JDK's
// scheduler, which reads properties that the application may yet set.
func UsesVirtual(c *java.Calls) bool {
	return c.Env.GetVersion() >= jni.Version21 && c.InitialisationCheck()(c, c.Load("java.lang.VirtualThread"))
}

// Virtual returns live virtual threads, looking at no more than limit threads and containers. It
// finds those that jcmd Thread.dump_to_file does, and causes no safepoint.
func Virtual(c *java.Calls, limit int) (threads []jni.Object) {
	if !UsesVirtual(c) {
		return nil
	}
	c.NeedRoom()
	list := func(container jni.Object, name string) []jni.Object {
		stream := java.Invoke[jni.Object](c, container, name, "()Ljava/util/stream/Stream;")
		stream = java.Invoke[jni.Object](c, stream, "limit", "(J)Ljava/util/stream/Stream;", jni.Long(int64(max(limit, 0))))
		elements := c.Elements(java.Invoke[jni.ObjectArray](c, stream, "toArray", "()[Ljava/lang/Object;"))
		limit -= len(elements)
		return elements
	}
	virtual, registry := c.Load("java.lang.VirtualThread"), c.Class("jdk/internal/vm/ThreadContainers")
	// Pools of platform threads live in these, and listing one walks every thread of the JVM.
	pool := c.Load("jdk.internal.vm.SharedThreadContainer")
	pending := []jni.Object{java.CallStatic[jni.Object](c, registry, c.StaticMethod(registry, "root", "()Ljdk/internal/vm/ThreadContainer;"))}
	for ; len(pending) > 0 && limit > 0 && c.Err == nil; pending = pending[1:] {
		if c.Env.IsInstanceOf(pending[0], pool) {
			continue
		}
		for _, thread := range list(pending[0], "threads") {
			if c.Env.IsInstanceOf(thread, virtual) {
				threads = append(threads, thread)
			}
		}
		pending = append(pending, list(pending[0], "children")...)
	}
	return threads
}
