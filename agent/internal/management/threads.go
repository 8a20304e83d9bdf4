package management

import (
	"sync/atomic"

	"github.com/goagent/goagent/jni"
	"github.com/goagent/goagent/jvmti"
)

var threadClass atomic.Uintptr

// Threads returns a local reference to each live platform thread, so call it in a local frame. It
// causes no safepoint, and needs no java.management.
//
// With tool 0 it makes 4 to 8 bytes of Java garbage for each thread. Otherwise it makes none, and
// also lists the threads that JVMTI agents run, such as a debugger's.
func Threads(env jni.Env, tool jvmti.Env) ([]jni.Object, error) {
	if tool != 0 {
		found, err := tool.GetAllThreads()
		if err != nil {
			return nil, err
		}
		threads := make([]jni.Object, len(found))
		for i, thread := range found {
			threads[i] = jni.Object(thread)
		}
		return threads, MakeRoom(env, len(threads))
	}
	c := &Calls{Env: env}
	class := shared(c, &threadClass, func() jni.Class { return c.Class("java/lang/Thread") })
	threads := c.Elements(CallStatic[jni.ObjectArray](c, class, c.StaticMethod(class, "getThreads", "()[Ljava/lang/Thread;")))
	return threads, c.Err
}
