package compiler

/*
#cgo LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

// Returns the native method behind the DiagnosticCommand MBean, or 0. Its library is beside libjvm's directory.
static uintptr_t find_diagnostic_command(uintptr_t in_libjvm, uintptr_t vm) {
    Dl_info libjvm;
    char path[PATH_MAX], *slash;
    if (!dladdr((void *)in_libjvm, &libjvm) || !(slash = strrchr(libjvm.dli_fname, '/'))) return 0;
    snprintf(path, sizeof path, "%.*s/../libmanagement_ext.so", (int)(slash - libjvm.dli_fname), libjvm.dli_fname);
    void *library = dlopen(path, RTLD_LAZY);
    if (!library) return 0;
    int32_t (*on_load)(uintptr_t, void *) = (int32_t (*)(uintptr_t, void *))dlsym(library, "JNI_OnLoad");
    if (!on_load || on_load(vm, NULL) < 0) return 0;
    return (uintptr_t)dlsym(library, "Java_com_sun_management_internal_DiagnosticCommandImpl_executeDiagnosticCommand");
}

static uintptr_t call_diagnostic_command(uintptr_t function, uintptr_t env, uintptr_t command) {
    return ((uintptr_t (*)(uintptr_t, uintptr_t, uintptr_t))function)(env, 0, command);
}
*/
import "C"

import (
	"errors"
	"strings"
	"sync"

	"github.com/goagent/goagent/agent/internal/hotspot"
	"github.com/goagent/goagent/jni"
)

// errNoAnswer leaves the last answer standing. The Java heap may have had no room for a new one.
var errNoAnswer = errors.New("the diagnostic command failed")

// pauseDetector tells whether HotSpot has stopped compiling until it can free some code. That is what
// a full code cache does by default, and no flag or counter shows it.
type pauseDetector func(jni.Env, *codeCache) (bool, error)

func newPauseDetector(vm jni.VM) pauseDetector {
	// The native method is called directly because Java code, with no room for its adapters, can
	// fail a class's initialisation for good.
	command := sync.OnceValue(func() C.uintptr_t {
		return C.find_diagnostic_command(C.uintptr_t(hotspot.Symbol("gHotSpotVMStructs")), C.uintptr_t(vm))
	})
	return func(env jni.Env, cache *codeCache) (bool, error) {
		switch {
		case !cache.canRunOut():
			return false, nil
		case cache.Single != 0:
			return isDownToReserve(cache), nil
		case command() == 0: // The image has no jdk.management.
			return false, nil
		}
		request, err := env.NewString("Compiler.codecache")
		if err != nil {
			return false, err
		}
		answer := C.call_diagnostic_command(command(), C.uintptr_t(env), C.uintptr_t(request))
		if env.ExceptionCheck() {
			env.ExceptionClear()
			return false, errNoAnswer
		}
		text, err := env.GoString(jni.String(answer))
		return strings.Contains(strings.ToLower(text), "compilation: disabled"), err
	}
}

// isDownToReserve is an estimate for JDK 8, which lacks the diagnostic command. It stops compiling when
// a method would cut into the space that it reserves for adapters.
func isDownToReserve(cache *codeCache) bool {
	const largeMethod = 32 << 10
	minimum, heap := hotspot.Flag[uint64]("CodeCacheMinimumFreeSpace"), cache.heaps[0]
	used, ok := cache.used(heap)
	return ok && minimum != nil && uint64(cache.capacity(heap)-used) < *minimum+largeMethod
}
