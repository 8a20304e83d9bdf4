package javathread

import (
	"github.com/goagent/goagent/agent/internal/management"
	"github.com/goagent/goagent/jni"
)

// Load loads one of the JDK's classes without initialising it, as FindClass would.
func Load(c *management.Calls, name string) jni.Class {
	class := c.Class("java/lang/Class")
	forName := c.StaticMethod(class, "forName", "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;")
	return management.CallStatic[jni.Class](c, class, forName, c.String(name), jni.Bool(false), 0)
}

// UsesVirtual tells whether the application has used virtual threads. It does not initialise the JDK's
// scheduler, which reads properties that the application may yet set.
func UsesVirtual(c *management.Calls) bool {
	if c.Env.GetVersion() < jni.Version21 {
		return false
	}
	class := c.Class("jdk/internal/misc/Unsafe")
	unsafe := management.CallStatic[jni.Object](c, class, c.StaticMethod(class, "getUnsafe", "()Ljdk/internal/misc/Unsafe;"))
	unused := Invoke[bool](c, unsafe, "shouldBeInitialized", "(Ljava/lang/Class;)Z", jni.Ref(Load(c, "java.lang.VirtualThread")))
	return c.Err == nil && !unused
}

// Virtual returns live virtual threads, looking at no more than limit threads and containers. It
// finds those that jcmd Thread.dump_to_file does, and causes no safepoint.
func Virtual(c *management.Calls, limit int) (threads []jni.Object) {
	if !UsesVirtual(c) {
		return nil
	}
	c.NeedRoom()
	list := func(container jni.Object, name string) []jni.Object {
		stream := Invoke[jni.Object](c, container, name, "()Ljava/util/stream/Stream;")
		stream = Invoke[jni.Object](c, stream, "limit", "(J)Ljava/util/stream/Stream;", jni.Long(int64(max(limit, 0))))
		elements := c.Elements(Invoke[jni.ObjectArray](c, stream, "toArray", "()[Ljava/lang/Object;"))
		limit -= len(elements)
		return elements
	}
	virtual, registry := Load(c, "java.lang.VirtualThread"), c.Class("jdk/internal/vm/ThreadContainers")
	// Pools of platform threads live in these, and listing one walks every thread of the JVM.
	pool := Load(c, "jdk.internal.vm.SharedThreadContainer")
	pending := []jni.Object{management.CallStatic[jni.Object](c, registry, c.StaticMethod(registry, "root", "()Ljdk/internal/vm/ThreadContainer;"))}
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
