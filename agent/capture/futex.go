package capture

import (
	"syscall"
	"time"
	"unsafe"
)

// The runtime keeps these two for outside use (go.dev/issue/67401).

//go:linkname entersyscallblock runtime.entersyscallblock
func entersyscallblock()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()

// futexWait sleeps while word holds value. It tells the scheduler that it will block: after an ordinary
// system call or cgo call, the runtime's monitor wakes some fifty times to find that out.
//
//go:nosplit
//go:norace
func futexWait(word *uint32, value uint32, timeout time.Duration) {
	const waitPrivate = 128
	limit := syscall.Timespec{Sec: int64(timeout / time.Second), Nsec: int64(timeout % time.Second)}
	entersyscallblock()
	_, _, _ = syscall.RawSyscall6(syscall.SYS_FUTEX, uintptr(unsafe.Pointer(word)), waitPrivate, uintptr(value), uintptr(unsafe.Pointer(&limit)), 0, 0)
	exitsyscall()
}
