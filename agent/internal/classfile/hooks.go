// Package classfile adds calls to the start and end of a class's methods, and writes the class of
// native methods that they call. It changes no branch and no local variable.
package classfile

import (
	"errors"
	"fmt"
	"strings"
)

var errTruncated = errors.New("the class file is cut short")

// Hook is a call to be added to a method.
type Hook struct {
	// Method and Descriptor name the method.
	Method, Descriptor string
	// AtEnd puts the call before the method's last instruction, which must be a plain return.
	AtEnd bool
	// Callee is the static method to call.
	Callee string
	// Arguments is how many of the method's first local variables, all references, it gets; 4 at most.
	Arguments int
}

// CalleeDescriptor returns the descriptor of the method that the hook calls.
func (h Hook) CalleeDescriptor() string {
	return "(" + strings.Repeat("Ljava/lang/Object;", h.Arguments) + ")V"
}

// Callees returns a public class that declares the callee of each hook as a native method.
func Callees(class string, hooks []Hook) []byte {
	const public, static, final, super, native = 0x1, 0x8, 0x10, 0x20, 0x100
	constants := &pool{texts: []string{""}}
	body := u2(nil, public|final|super, constants.addClass(class), constants.addClass("java/lang/Object"), 0, 0, len(hooks))
	for _, hook := range hooks {
		body = u2(body, public|static|native, constants.addText(hook.Callee), constants.addText(hook.CalleeDescriptor()), 0)
	}
	const java8 = 52
	return append(constants.appendTo(u2(nil, 0xCAFE, 0xBABE, 0, java8)), u2(body, 0)...)
}

// AddHooks returns a copy of a class file in which each hook calls into the class callees. It fails
// unless every hook finds its method.
func AddHooks(class []byte, callees string, hooks []Hook) (patched []byte, err error) {
	defer func() {
		if failure := recover(); failure == any(errTruncated) {
			patched, err = nil, errTruncated
		} else if failure != nil {
			panic(failure)
		}
	}()
	r := &reader{class}
	header := r.take(8)
	constants, err := readPool(r)
	if err != nil {
		return nil, err
	}
	beforeMethods := r.data
	r.take(6)
	r.take(2 * r.u2())
	for range r.u2() {
		r.take(6)
		r.attributes()
	}
	body := append([]byte{}, beforeMethods[:len(beforeMethods)-len(r.data)]...)

	methods := make([]method, r.u2())
	for i := range methods {
		methods[i] = method{r.u2(), r.u2(), r.u2(), r.attributes()}
	}
	for _, hook := range hooks {
		if err := addHook(methods, constants, callees, hook); err != nil {
			return nil, fmt.Errorf("%s%s: %w", hook.Method, hook.Descriptor, err)
		}
	}
	body = u2(body, len(methods))
	for _, m := range methods {
		body = appendAttributes(u2(body, m.flags, m.name, m.descriptor), m.attributes)
	}
	return append(append(constants.appendTo(header), body...), r.data...), nil
}

type method struct {
	flags, name, descriptor int
	attributes              []attribute
}

func addHook(methods []method, constants *pool, callees string, hook Hook) (err error) {
	for _, m := range methods {
		for i, a := range m.attributes {
			if constants.is(m.name, hook.Method) && constants.is(m.descriptor, hook.Descriptor) && constants.is(a.name, "Code") {
				callee := constants.add(tagMethod, constants.addClass(callees),
					constants.add(tagNameAndType, constants.addText(hook.Callee), constants.addText(hook.CalleeDescriptor())))
				m.attributes[i].data, err = insertCall(a.data, constants, hook, callee)
				return err
			}
		}
	}
	return errors.New("the class has no such method")
}
