package classfile

import (
	"errors"
	"slices"
)

const (
	opNop          = 0x00
	opAload0       = 0x2A
	opReturn       = 0xB1
	opInvokeStatic = 0xB8
)

// insertCall rewrites a Code attribute. Of its own attributes it keeps the two that the JVM uses.
func insertCall(attributeData []byte, constants *pool, hook Hook, callee int) ([]byte, error) {
	var call []byte
	for i := range hook.Arguments {
		call = append(call, byte(opAload0+i))
	}
	call = u2(append(call, opInvokeStatic), callee)
	for len(call)%4 != 0 { // Switch instructions are aligned to four bytes.
		call = append(call, opNop)
	}

	r := &reader{attributeData}
	out := u2(nil, max(r.u2(), hook.Arguments), r.u2())
	code := r.take(r.u4())
	at, shift := 0, len(call)
	if hook.AtEnd {
		// A branch to the return now lands on the call, so nothing moves.
		if at, shift = len(code)-1, 0; at < 0 || code[at] != opReturn {
			return nil, errors.New("the method does not end in a return")
		}
	}
	out = sized(out, slices.Concat(code[:at], call, code[at:]))

	handlers := r.u2()
	out = u2(out, handlers)
	for range handlers {
		out = u2(out, r.u2()+shift, r.u2()+shift, r.u2()+shift, r.u2())
	}
	var kept []attribute
	for _, a := range r.attributes() {
		switch {
		case constants.is(a.name, "LineNumberTable"):
			kept = append(kept, attribute{a.name, shiftLines(&reader{a.data}, shift)})
		case constants.is(a.name, "StackMapTable"):
			kept = append(kept, attribute{a.name, shiftFrames(&reader{a.data}, shift)})
		}
	}
	return appendAttributes(out, kept), nil
}

func shiftLines(r *reader, shift int) []byte {
	count := r.u2()
	out := u2(nil, count)
	for range count {
		start := r.u2()
		if start > 0 {
			start += shift
		}
		out = u2(out, start, r.u2())
	}
	return out
}

// shiftFrames moves the first frame; each later one is placed relative to the one before.
func shiftFrames(r *reader, shift int) []byte {
	const oneItem, firstLongForm, oneItemLong, sameLong = 64, 128, 247, 251
	count := r.u2()
	if count == 0 {
		return u2(nil, 0)
	}
	kind, offset := r.u1(), 0
	switch {
	case kind < oneItem:
		kind, offset = sameLong, kind
	case kind < firstLongForm:
		kind, offset = oneItemLong, kind-oneItem
	default:
		offset = r.u2()
	}
	return append(u2(append(u2(nil, count), byte(kind)), offset+shift), r.data...)
}
