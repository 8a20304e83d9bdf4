package compiler

import (
	"strings"
	"unsafe"

	"github.com/goagent/goagent/agent"
	"github.com/goagent/goagent/agent/internal/hotspot"
)

// codeCache reads the code heaps without the JVM's lock. Their memory is never given back, so a
// read that races with the JVM is at worst inconsistent, which walk detects.
type codeCache struct {
	*hotspot.CodeHeaps
	heaps                    []codeHeap
	lengthOffset, usedOffset uintptr
}

type codeHeap struct {
	address uintptr
	name    string
}

func findCodeCache() (*codeCache, error) {
	layout, err := hotspot.FindCodeHeaps()
	if err != nil {
		return nil, err
	}
	var l hotspot.Lookup
	cache := &codeCache{
		CodeHeaps: layout, lengthOffset: l.Offset("HeapBlock::Header::_length"), usedOffset: l.Offset("HeapBlock::Header::_used"),
	}
	size := l.Size("CodeHeap")
	if l.Err != nil {
		return nil, l.Err
	}
	for _, address := range layout.Addresses() {
		name := "Code Cache" // JDK 8
		if layout.Single == 0 {
			name = nameOf(unsafe.Slice(hotspot.At[uintptr](address+layout.SegmentShift), (size-layout.SegmentShift)/8))
		}
		// JDK 9 to 16 add a heap without a name for each library of jaotc's.
		if name != "" && len(cache.heaps) < maxHeaps {
			cache.heaps = append(cache.heaps, codeHeap{address, name})
		}
	}
	return cache, nil
}

// nameOf finds a heap's name among its fields: HotSpot does not say which one holds it, and the number
// and order of the heaps depend on the release and the flags.
func nameOf(fields []uintptr) (name string) {
	const libjvmSpan = 256 << 20
	inLibjvm := hotspot.Symbol("gHotSpotVMStructs")
	for _, field := range fields {
		if max(field, inLibjvm)-min(field, inLibjvm) < libjvmSpan {
			_ = agent.Protect(func() error { name = hotspot.Text(field); return nil })
			if name == "CodeCache" || strings.HasPrefix(name, "CodeHeap '") {
				return name
			}
		}
	}
	return ""
}

func (h codeHeap) word(offset uintptr) uintptr { return *hotspot.At[uintptr](h.address + offset) }

func (c *codeCache) capacity(h codeHeap) uintptr { return h.word(c.Limit) - h.word(c.Low) }

// canRunOut tells whether an allocation may have failed: a heap grows before it refuses one.
func (c *codeCache) canRunOut() bool {
	for _, h := range c.heaps {
		if h.word(c.Limit)-h.word(c.High) < min(c.capacity(h)/8, 2<<20) {
			return true
		}
	}
	return false
}

// used adds up the blocks in use, as the heap's MemoryPoolMXBean does.
func (c *codeCache) used(h codeHeap) (bytes uintptr, ok bool) {
	for attempt := 0; attempt < 5 && !ok; attempt++ {
		bytes, ok = c.walk(h)
	}
	return bytes, ok
}

func (c *codeCache) walk(h codeHeap) (bytes uintptr, ok bool) {
	const neverUsed = 0xff
	low, shift := h.word(c.Low), *hotspot.At[int32](h.address + c.SegmentShift)
	// A heap commits its segment map after its memory.
	mapStart, mapEnd := h.word(c.SegmentMap), h.word(c.SegmentMap+c.High-c.Low)
	segments := min((h.word(c.High)-low)>>shift, mapEnd-mapStart)
	for segment := uintptr(0); segment < segments; {
		if mark := *hotspot.At[byte](mapStart + segment); mark != 0 {
			return bytes, mark == neverUsed
		}
		block := low + segment<<shift
		// The length has 8 bytes up to JDK 21 and 4 from 25. Both platforms put the low ones first.
		length := uintptr(*hotspot.At[uint32](block + c.lengthOffset))
		if length == 0 || length > segments-segment {
			return 0, false
		}
		if *hotspot.At[byte](block + c.usedOffset) != 0 {
			bytes += length << shift
		}
		segment += length
	}
	return bytes, true
}
