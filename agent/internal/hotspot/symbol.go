// Package hotspot reads HotSpot's own memory: the structures that it describes for debuggers, its
// flags and its perf counters. Nothing here calls the JVM, so all of it works while the JVM is frozen.
//
// Each lookup scans a table of about a thousand entries and keeps nothing, so look up once and keep
// the result. A read of a wrong address faults: run under agent.Protect, as probes do.
package hotspot

/*
#cgo LDFLAGS: -ldl
#cgo nocallback libjvm_symbol
#cgo noescape libjvm_symbol
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>

// A launcher may have loaded libjvm with RTLD_LOCAL, which hides it from the default scope.
static uintptr_t libjvm_symbol(const char *name) {
    void *library = dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD);
    void *symbol = dlsym(library ? library : RTLD_DEFAULT, name);
    if (library) dlclose(library);
    return (uintptr_t)symbol;
}
*/
import "C"

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Symbol returns the address of a symbol that libjvm exports, or 0.
func Symbol(name string) uintptr {
	text := append([]byte(name), 0)
	return uintptr(C.libjvm_symbol((*C.char)(unsafe.Pointer(&text[0]))))
}

// At views the JVM's memory at address as a T.
func At[T any](address uintptr) *T {
	return *(**T)(unsafe.Pointer(&address))
}

// Text copies the C string at address; it is empty for address 0.
func Text(address uintptr) string {
	return unix.BytePtrToString(At[byte](address))
}

// isText compares the C string at address with want, without copying it.
func isText(address uintptr, want string) bool {
	if address == 0 {
		return false
	}
	for i := range len(want) {
		if *At[byte](address + uintptr(i)) != want[i] {
			return false
		}
	}
	return *At[byte](address + uintptr(len(want))) == 0
}
