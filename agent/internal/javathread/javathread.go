// Package javathread asks Java's own API about threads, so it works without JVMTI and after an attach.
// Its results are local references, and its errors are left in the Calls.
package javathread

import (
	"github.com/goagent/goagent/agent/internal/management"
	"github.com/goagent/goagent/agent/internal/stacks"
	"github.com/goagent/goagent/exporter/snapshot"
	"github.com/goagent/goagent/jni"
)

// Invoke calls a method by name. A null object gives zero.
func Invoke[T jni.Type](c *management.Calls, object jni.Object, name, signature string, args ...jni.Value) (result T) {
	if object == 0 || c.Err != nil {
		return result
	}
	class := c.Env.GetObjectClass(object)
	defer c.Env.DeleteLocalRef(jni.Object(class))
	return management.Call[T](c, object, c.Method(class, name, signature), args...)
}

// Text calls a method that returns a String.
func Text(c *management.Calls, object jni.Object, name string) string {
	text := Invoke[jni.String](c, object, name, "()Ljava/lang/String;")
	defer c.Env.DeleteLocalRef(jni.Object(text))
	return c.Text(text)
}

// ClassName turns the result of Class.getName into the form that labels use.
func ClassName(name string) string {
	if name != "" && name[0] != '[' {
		name = "L" + name + ";"
	}
	return stacks.NameOfSignature(name)
}

// Stack returns the innermost frames of a Thread or ThreadInfo.
func Stack(c *management.Calls, owner jni.Object, limit int) (stack []snapshot.Frame) {
	elements := c.Elements(Invoke[jni.ObjectArray](c, owner, "getStackTrace", "()[Ljava/lang/StackTraceElement;"))
	for _, element := range elements[:min(len(elements), limit)] {
		stack = append(stack, snapshot.Frame{
			Function: ClassName(Text(c, element, "getClassName")) + "." + Text(c, element, "getMethodName"),
			File:     Text(c, element, "getFileName"),
			Line:     max(0, int(Invoke[int32](c, element, "getLineNumber", "()I"))),
		})
	}
	return stack
}

// Bean returns the ThreadMXBean.
func Bean(c *management.Calls) jni.Object {
	return management.Try(c, func() (jni.Object, error) { return management.ThreadMXBean(c.Env) })
}

// Lock is what a platform thread waits for.
type Lock struct {
	// Hash is the lock's identity hash, or 0 if the thread waits for none.
	Hash  int32
	Class string
	// Owner is a platform thread's id, or -1. In place of a virtual thread, the JVM may name its carrier.
	Owner int64
}

// WaitsFor tells what a platform thread waits for. Without a stack, that causes no safepoint.
func WaitsFor(c *management.Calls, thread int64) Lock {
	info := Invoke[jni.Object](c, Bean(c), "getThreadInfo", "(J)Ljava/lang/management/ThreadInfo;", jni.Long(thread))
	lock := Invoke[jni.Object](c, info, "getLockInfo", "()Ljava/lang/management/LockInfo;")
	if lock == 0 {
		return Lock{Owner: -1}
	}
	return Lock{
		Hash:  Invoke[int32](c, lock, "getIdentityHashCode", "()I"),
		Class: ClassName(Text(c, lock, "getClassName")),
		Owner: Invoke[int64](c, info, "getLockOwnerId", "()J"),
	}
}
