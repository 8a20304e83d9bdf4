package locks

import (
	"bytes"
	"strings"

	"github.com/goagent/goagent/agent/internal/stacks"
	"github.com/goagent/goagent/exporter/snapshot"
	"github.com/goagent/goagent/jni"
	"github.com/goagent/goagent/jvmti"
)

// Package starts the name of each class and method of the JDK's locks.
const Package = "java.util.concurrent.locks."

// siteFinder picks from a stack the method to blame. Its methods return nil for an empty stack.
type siteFinder struct {
	tool     jvmti.Env
	resolver *stacks.Resolver
	jdk      int
}

// blame names the application's method at or outside the frame from.
func blame(class *lockClass, stack []snapshot.Frame, from int) *site {
	return class.site(stacks.Culprit(stack[from:], Package).Function, stack)
}

func (s *siteFinder) waiter(env jni.Env, class *lockClass, frames []jvmti.Frame) *site {
	if class.kind == jucWait { // The hook and setBlocker.
		frames = frames[min(2, len(frames)):]
	}
	if len(frames) == 0 {
		return nil
	}
	return blame(class, s.resolver.Stack(env, frames), 0)
}

// releaser also returns nil for a thread that woke a waiter without having held the lock: one that
// gave up waiting, or a reader that lets the next reader in.
func (s *siteFinder) releaser(env jni.Env, class *lockClass, frames []jvmti.Frame) *site {
	if len(frames) < 2 {
		return nil
	}
	stack := s.resolver.Stack(env, frames[1:])
	for _, frame := range stack {
		if !strings.HasPrefix(frame.Function, Package) {
			break
		}
		if strings.Contains(frame.Function, "cquire") || strings.Contains(frame.Function, ".cancel") {
			return nil
		}
	}
	return blame(class, stack, 0)
}

// pinner finds the frame that keeps a virtual thread on its carrier.
func (s *siteFinder) pinner(env jni.Env, class *lockClass, frames []jvmti.Frame) *site {
	if len(frames) < 2 {
		return nil
	}
	frames = frames[1:]
	stack := s.resolver.Stack(env, frames)
	for i, frame := range frames {
		isNative := frame.Location < 0
		// From JDK 24 a monitor no longer pins.
		if isNative || strings.HasSuffix(stack[i].Function, ".<clinit>") || s.jdk < 24 && s.mayHoldMonitor(frame) {
			return blame(class, stack, i)
		}
	}
	return blame(class, stack, 0)
}

// mayHoldMonitor tells whether a frame is synchronized, or lies between a monitorenter and a
// monitorexit. An operand can look like either, so it errs towards yes.
func (s *siteFinder) mayHoldMonitor(frame jvmti.Frame) bool {
	const monitorEnter, monitorExit = 0xC2, 0xC3
	if modifiers, _ := s.tool.GetMethodModifiers(frame.Method); modifiers&jvmti.Synchronized != 0 {
		return true
	}
	code, _ := s.tool.GetBytecodes(frame.Method)
	at := int(frame.Location)
	return 0 <= at && at < len(code) && bytes.IndexByte(code[:at+1], monitorEnter) >= 0 && bytes.IndexByte(code[at:], monitorExit) >= 0
}
