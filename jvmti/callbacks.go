package jvmti

import (
	"time"

	"github.com/goagent/goagent/jni"
)

// Callbacks holds the Go handlers of an environment's events. A handler runs on the thread where its
// event happened, which waits for it, and may run on many threads at once. Its references are local. A
// panic in it goes to the [Env.SetPanicHandler] function; runtime.Goexit must not be called.
//
// A handler is called only once its event is enabled, and most events need a capability.
type Callbacks struct {
	// VMStart: JNI can be used, though the class library is not ready.
	VMStart func(env jni.Env)
	// VMInit: the JVM is ready, and main has not begun.
	VMInit func(env jni.Env, thread Thread)
	// VMDeath: the JVM is ending. It is the last event.
	VMDeath func(env jni.Env)
	// DataDumpRequest: the user asked for a dump, with SIGQUIT or jcmd JVMTI.data_dump.
	DataDumpRequest func()

	// ThreadStart: a platform thread is about to run.
	ThreadStart func(env jni.Env, thread Thread)
	// ThreadEnd: a platform thread has finished.
	ThreadEnd func(env jni.Env, thread Thread)
	// VirtualThreadStart: a virtual thread is about to run.
	VirtualThreadStart func(env jni.Env, thread Thread)
	// VirtualThreadEnd: a virtual thread has finished.
	VirtualThreadEnd func(env jni.Env, thread Thread)

	// ClassFileLoadHook: a class file is about to be parsed. Return another, or nil to keep it. The
	// env is zero in the primordial phase.
	ClassFileLoadHook func(env jni.Env, file ClassFile) []byte
	// ClassLoad: a class has been loaded. Its members cannot be listed yet.
	ClassLoad func(env jni.Env, thread Thread, class jni.Class)
	// ClassPrepare: a class's members are known, and none of its code has run.
	ClassPrepare func(env jni.Env, thread Thread, class jni.Class)
	// NativeMethodBind: a native method is about to be bound to a C function. Return another, such as
	// a jni.Native's Address, or 0 to keep it. The env and thread are zero in the primordial phase.
	NativeMethodBind func(env jni.Env, thread Thread, method jni.MethodID, address uintptr) uintptr

	// Exception: an exception was thrown. The catcher is zero if no Java method will catch it.
	Exception func(env jni.Env, thread Thread, at Frame, exception jni.Throwable, catcher Frame)
	// ExceptionCatch: an exception was caught.
	ExceptionCatch func(env jni.Env, thread Thread, at Frame, exception jni.Throwable)

	// Breakpoint: a thread reached a breakpoint.
	Breakpoint func(env jni.Env, thread Thread, at Frame)
	// SingleStep: a thread reached its next instruction.
	SingleStep func(env jni.Env, thread Thread, at Frame)
	// MethodEntry: a method was called.
	MethodEntry func(env jni.Env, thread Thread, method jni.MethodID)
	// MethodExit: a method is returning. The result means nothing if it threw or is void.
	MethodExit func(env jni.Env, thread Thread, method jni.MethodID, threw bool, result jni.Value)
	// FramePop: a frame given to NotifyFramePop is ending.
	FramePop func(env jni.Env, thread Thread, method jni.MethodID, threw bool)
	// FieldAccess: a watched field is about to be read.
	FieldAccess func(env jni.Env, thread Thread, at Frame, field Field)
	// FieldModification: a watched field is about to be written. The letter is the first of its
	// signature, or 'L' for an array.
	FieldModification func(env jni.Env, thread Thread, at Frame, field Field, letter byte, value jni.Value)

	// MonitorContendedEnter: a thread is about to block on a monitor that another holds.
	MonitorContendedEnter func(env jni.Env, thread Thread, monitor jni.Object)
	// MonitorContendedEntered: it has got the monitor.
	MonitorContendedEntered func(env jni.Env, thread Thread, monitor jni.Object)
	// MonitorWait: a thread is entering Object.wait. A timeout of 0 has no limit.
	MonitorWait func(env jni.Env, thread Thread, monitor jni.Object, timeout time.Duration)
	// MonitorWaited: it has been woken.
	MonitorWaited func(env jni.Env, thread Thread, monitor jni.Object, timedOut bool)

	// CompiledMethodLoad: a method's machine code was installed.
	CompiledMethodLoad func(code CompiledMethod)
	// CompiledMethodUnload: that code was freed. The method's class may be gone, so use the ID only
	// as a key.
	CompiledMethodUnload func(method jni.MethodID, address uintptr)
	// DynamicCodeGenerated: the JVM generated a part of itself, such as the interpreter or a stub.
	DynamicCodeGenerated func(name string, address uintptr, size int)

	// VMObjectAlloc: the JVM allocated an object that no bytecode asked for, as reflection does.
	VMObjectAlloc func(env jni.Env, thread Thread, object jni.Object, class jni.Class, size int64)
	// SampledObjectAlloc: an allocation was sampled; see SetHeapSamplingInterval.
	SampledObjectAlloc func(env jni.Env, thread Thread, object jni.Object, class jni.Class, size int64)
	// ResourceExhausted: the JVM ran out of something.
	ResourceExhausted func(env jni.Env, flags Exhaustion, description string)

	// GarbageCollectionStart: a pause has begun. This handler and the next two must not call the JVM,
	// except for raw monitors, Allocate, Deallocate and the environment's local storage.
	GarbageCollectionStart func()
	// GarbageCollectionFinish: the pause is about to end.
	GarbageCollectionFinish func()
	// ObjectFree: a tagged object was collected.
	ObjectFree func(tag int64)
}

// ClassFile is a class that is about to be defined or redefined.
type ClassFile struct {
	Name             string     // such as "java/util/List"; it may be empty
	Data             []byte     // a copy, which the handler may change and return
	Loader           jni.Object // null for the bootstrap loader
	ProtectionDomain jni.Object
	Redefined        jni.Class // null when the class is first loaded
}

// Field is a field of one object, or a static field, whose Object is null.
type Field struct {
	Class  jni.Class
	Object jni.Object
	ID     jni.FieldID
}

// CompiledMethod is the machine code of a method.
type CompiledMethod struct {
	Method      jni.MethodID
	Address     uintptr
	Size        int
	Locations   []AddressLocation
	CompileInfo uintptr // the JVM's own records, valid until the handler returns
}

// AddressLocation says that the machine code from Address on belongs to Location.
type AddressLocation struct {
	Address  uintptr
	Location Location
}

// Exhaustion is a set of flags that say what the JVM ran out of.
type Exhaustion int32

// The flags of an exhaustion.
const (
	ExhaustedThrowsOOM Exhaustion = 1 << iota // an OutOfMemoryError will follow
	ExhaustedJavaHeap
	ExhaustedThreads
)
