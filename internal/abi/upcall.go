package abi

// #include "abi.h"
import "C"

import (
	"runtime"
	"runtime/cgo"
	"runtime/debug"
	"sync/atomic"
)

// Words holds the parameters of an event or a callback, in the order of package facts.
type Words [C.ABI_WORDS]uint64

// Callback numbers a kind of callback that carries user data.
type Callback int

// Receiver handles callbacks. The user data is a cgo.Handle of one.
type Receiver func(Callback, *Words) int32

// Entry returns the C function for the callback.
func (c Callback) Entry() uintptr { return uintptr(C.abi_callback_entry(C.int(c))) }

// Limits on extension events.
const (
	MaxExtensionEvents     = C.ABI_EXTENSION_EVENTS
	MaxExtensionParameters = C.ABI_EXTENSION_WORDS
)

// EventReceiver handles the events of every environment. An extension event is numbered by its entry.
type EventReceiver func(env uintptr, number int32, extension bool, words *Words)

var eventReceiver atomic.Pointer[EventReceiver]

// SetEventReceiver must be called before an entry is given to the JVM.
func SetEventReceiver(r EventReceiver) { eventReceiver.Store(&r) }

// EventEntry returns the C function that passes an event to Go. With own, it does so only on threads
// that Go started.
func EventEntry(number int32, own bool) uintptr {
	return uintptr(C.abi_event_entry(C.int(number), C.bool(own)))
}

// ExtensionEntry is EventEntry for one of the MaxExtensionEvents entries of extension events.
func ExtensionEntry(number int, own bool) uintptr {
	return uintptr(C.abi_extension_entry(C.int(number), C.bool(own)))
}

// Registers holds the argument registers on entry to a native method.
type Registers struct{ Integer, Float [8]uint64 }

// Arguments reads a native method's arguments in order, by the rules of the C calling convention.
type Arguments struct {
	registers        *Registers
	stack            uintptr
	integers, floats int
}

// Next returns the next argument. The bits beyond its width are junk.
func (a *Arguments) Next(float bool) uint64 {
	integerRegisters := 8
	if runtime.GOARCH == "amd64" {
		integerRegisters = 6
	}
	switch {
	case float && a.floats < len(a.registers.Float):
		a.floats++
		return a.registers.Float[a.floats-1]
	case !float && a.integers < integerRegisters:
		a.integers++
		return a.registers.Integer[a.integers-1]
	}
	a.stack += 8
	return *At[uint64](a.stack - 8)
}

// Narrow clears the bits beyond the width of the Java type with that signature letter.
func Narrow(letter byte, bits uint64) uint64 {
	switch letter {
	case 'Z', 'B':
		return bits & 0xFF
	case 'C', 'S':
		return bits & 0xFFFF
	case 'I', 'F':
		return bits & 0xFFFFFFFF
	}
	return bits
}

// Native is the Go side of a native method. It returns the bits of the result.
type Native func(Arguments) uint64

// MaxNatives is the number of entry points for native methods.
const MaxNatives = C.ABI_NATIVES

var (
	natives     [MaxNatives]atomic.Pointer[Native]
	nativesUsed atomic.Int64
)

// NativeEntry returns a new C function that calls n, or 0 if none is left. Entries are never reused,
// since there is no telling when the JVM has made its last call to one.
func NativeEntry(n Native) uintptr {
	number := nativesUsed.Add(1) - 1
	if number >= MaxNatives {
		return 0
	}
	natives[number].Store(&n)
	return uintptr(C.abi_native_entry(C.int(number)))
}

//export goagent_upcall
func goagent_upcall(source, number C.int, key, words C.uintptr_t) C.uint64_t {
	switch source {
	case C.ABI_NATIVE:
		return C.uint64_t((*natives[number].Load())(Arguments{registers: At[Registers](words), stack: uintptr(key)}))
	case C.ABI_CALLBACK:
		return C.uint64_t(cgo.Handle(key).Value().(Receiver)(Callback(number), At[Words](words)))
	case C.ABI_EVENT:
		note("events", int(number))
	}
	(*eventReceiver.Load())(uintptr(key), int32(number), source == C.ABI_EXTENSION, At[Words](words))
	return 0
}

// Protect runs f, and turns a panic or a memory fault in it into results. The stack is nil if there was
// none. Whatever the JVM calls runs inside Protect.
func Protect(f func()) (value any, stack []byte) {
	previous := debug.SetPanicOnFault(true)
	defer func() {
		debug.SetPanicOnFault(previous)
		if value = recover(); value != nil {
			stack = debug.Stack()
		}
	}()
	f()
	return nil, nil
}
