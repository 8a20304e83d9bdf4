// Package management reaches the JVM's MXBeans through their implementation classes, which JNI may
// call. The public ManagementFactory methods would load hundreds of classes to find the same objects.
package management

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/goagent/goagent/agent/internal/probe"
	"github.com/goagent/goagent/jni"
)

// ErrAbsent says that the runtime image lacks the MXBeans. A probe that returns it is off, not down.
const ErrAbsent = probe.NotApplicable("this Java runtime has no java.management module")

// roomToInitialise is several times the heap that the management classes take to initialise.
const roomToInitialise = 1 << 20

var helper, threadBean atomic.Uintptr

// shared returns the global reference in slot, which create fills on first use. Threads may race to
// do so, because no Go lock may be held across JNI.
func shared[R jni.Reference](c *Calls, slot *atomic.Uintptr, create func() R) R {
	if slot.Load() == 0 {
		created := Keep(c, create())
		if c.Err == nil && !slot.CompareAndSwap(0, uintptr(created)) {
			c.Env.DeleteGlobalRef(jni.Object(created))
		}
	}
	return R(slot.Load())
}

// Helper returns sun.management.ManagementFactoryHelper. Call it before touching any other class of
// that package: it loads their native library.
func (c *Calls) Helper() jni.Class {
	return shared(c, &helper, func() jni.Class {
		c.NeedRoom()
		// The application initialises the two classes in this order, so the other could deadlock with it.
		c.Class("java/lang/management/ManagementFactory")
		if IsMissing(c.Err) {
			c.Err = ErrAbsent
		}
		return c.Class("sun/management/ManagementFactoryHelper")
	})
}

// IsMissing tells whether err says that a class does not exist, and not that it failed to initialise.
func IsMissing(err error) bool {
	return errors.Is(err, jni.ExceptionClass("java.lang.ClassNotFoundException"))
}

// NeedRoom fails with jni.ErrOutOfMemory if the heap is nearly full. Call it before initialising a
// class: one that runs out of memory doing so stays broken, for the application too.
func (c *Calls) NeedRoom() {
	class := c.Class("java/lang/Runtime")
	runtime := CallStatic[jni.Object](c, class, c.StaticMethod(class, "getRuntime", "()Ljava/lang/Runtime;"))
	bytes := func(getter string) int64 { return Call[int64](c, runtime, c.Method(class, getter, "()J")) }
	if room := bytes("maxMemory") - bytes("totalMemory") + bytes("freeMemory"); c.Err == nil && room < roomToInitialise {
		c.Err = fmt.Errorf("only %d bytes of heap are free: %w", room, jni.ErrOutOfMemory)
	}
}

// Bean returns a local reference to a platform MXBean, such as "MemoryMXBean".
func (c *Calls) Bean(name string) jni.Object {
	class := c.Helper()
	return CallStatic[jni.Object](c, class, c.StaticMethod(class, "get"+name, "()Ljava/lang/management/"+name+";"))
}

// ThreadMXBean returns a global reference that all workers share. The error may be [ErrAbsent].
func ThreadMXBean(env jni.Env) (jni.Object, error) {
	c := &Calls{Env: env}
	bean := shared(c, &threadBean, func() jni.Object { return c.Bean("ThreadMXBean") })
	return bean, c.Err
}

// Moved returns the name that a class has on this JVM, if it moved when JDK 9 brought modules.
func (c *Calls) Moved(inJDK8, later string) string {
	if c.Env.GetVersion() < jni.Version9 {
		return inJDK8
	}
	return later
}
