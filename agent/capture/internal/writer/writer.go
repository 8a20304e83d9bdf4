// Package writer is the C side of a ring for the tests of package capture, which cannot use cgo.
package writer

/*
#cgo CFLAGS: -I${SRCDIR}/../..
#include "capture.h"

// Each record repeats its sequence number, for a length that depends on it.
static void write_sequence(capture_ring *ring, uint32_t kind, uint64_t count) {
    for (uint64_t number = 1; number <= count; number++) {
        uint32_t words = 1 + number % 13;
        uint64_t *record = capture_reserve(ring, 8 * words);
        if (!record) continue;
        for (uint32_t i = 0; i < words; i++) record[i] = number;
        capture_commit(ring, record, kind);
    }
}
*/
import "C"

import (
	"unsafe"

	"github.com/goagent/goagent/agent/capture"
)

// Reserve returns room for a record, or nil if the ring is full. Size is not 0.
func Reserve(ring *capture.Ring, size int) []byte {
	record := C.capture_reserve((*C.capture_ring)(ring.Pointer()), C.uint32_t(size))
	if record == nil {
		return nil
	}
	return unsafe.Slice((*byte)(record), size)
}

// Commit hands a reserved record to the reader.
func Commit(ring *capture.Ring, record []byte, kind uint32) {
	C.capture_commit((*C.capture_ring)(ring.Pointer()), unsafe.Pointer(&record[0]), C.uint32_t(kind))
}

// Sequence writes records 1 to count as fast as C can. Record n holds n, 1 + n%13 times.
func Sequence(ring *capture.Ring, kind uint32, count int) {
	C.write_sequence((*C.capture_ring)(ring.Pointer()), C.uint32_t(kind), C.uint64_t(count))
}
