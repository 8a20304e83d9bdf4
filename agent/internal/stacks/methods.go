package stacks

import (
	"github.com/goagent/goagent/exporter/snapshot"
	"github.com/goagent/goagent/jni"
	"github.com/goagent/goagent/jvmti"
)

// cachedMethods is the size of each of the cache's two generations.
const cachedMethods = 2048

type method struct {
	name, file string
	lines      []jvmti.LineNumber
}

func describe(tool jvmti.Env, env jni.Env, id jni.MethodID) method {
	// The reference keeps the class from unloading during the other calls.
	class, err := tool.GetMethodDeclaringClass(id)
	if err != nil {
		return method{name: Unknown}
	}
	defer env.DeleteLocalRef(jni.Object(class))
	member, err := tool.GetMethodName(id)
	if err != nil {
		return method{name: Unknown}
	}
	described := method{name: ClassName(tool, class) + "." + shorten(member.Name)}
	// Native and generated methods have neither.
	described.file, _ = tool.GetSourceFileName(class)
	described.lines, _ = tool.GetLineNumberTable(id)
	return described
}

// Resolver turns frames into names and lines, and remembers the methods used lately. It serves one
// goroutine at a time.
type Resolver struct {
	tool          jvmti.Env
	recent, older map[jni.MethodID]*method
}

// NewResolver returns a Resolver that asks tool, which has line numbers and source file names.
func NewResolver(tool jvmti.Env) *Resolver {
	return &Resolver{tool: tool, recent: map[jni.MethodID]*method{}}
}

func (r *Resolver) method(env jni.Env, id jni.MethodID) *method {
	found := r.recent[id]
	if found != nil {
		return found
	}
	if found = r.older[id]; found == nil {
		described := describe(r.tool, env, id)
		found = &described
	}
	if len(r.recent) == cachedMethods {
		r.recent, r.older = map[jni.MethodID]*method{}, r.recent
	}
	r.recent[id] = found
	return found
}

// Frame resolves one frame.
func (r *Resolver) Frame(env jni.Env, frame jvmti.Frame) snapshot.Frame {
	found := r.method(env, frame.Method)
	resolved, nearest := snapshot.Frame{Function: found.name, File: found.file}, jvmti.Location(-1)
	for _, entry := range found.lines { // The table need not be sorted.
		if nearest < entry.Start && entry.Start <= frame.Location {
			resolved.Line, nearest = entry.Line, entry.Start
		}
	}
	return resolved
}

// Stack resolves a stack.
func (r *Resolver) Stack(env jni.Env, frames []jvmti.Frame) []snapshot.Frame {
	stack := make([]snapshot.Frame, len(frames))
	for i, frame := range frames {
		stack[i] = r.Frame(env, frame)
	}
	return stack
}
