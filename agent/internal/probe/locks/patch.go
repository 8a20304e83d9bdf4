package locks

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goagent/goagent/agent/internal/classfile"
	"github.com/goagent/goagent/agent/internal/java"
	"github.com/goagent/goagent/agent/internal/probe"
	"github.com/goagent/goagent/jni"
	"github.com/goagent/goagent/jvmti"
)

// hooksClass lies outside java.base, because binding the natives of a JDK class prints a warning on 17+.
const hooksClass = "goagent/LockHooks"

// A patch adds hooks to a class of the JDK, whose waits raise no JVMTI event.
type patch struct {
	class string
	hooks []classfile.Hook
}

var (
	parkPatch = patch{"java/util/concurrent/locks/LockSupport", []classfile.Hook{
		{Method: "setBlocker", Descriptor: "(Ljava/lang/Thread;Ljava/lang/Object;)V", Callee: "setBlocker", Arguments: 2},
		{Method: "unpark", Descriptor: "(Ljava/lang/Thread;)V", Callee: "unpark", Arguments: 1},
	}}
	pinPatch = patch{"java/lang/VirtualThread", []classfile.Hook{
		{Method: "parkOnCarrierThread", Descriptor: "(ZJ)V", Callee: "pin", Arguments: 1},
		{Method: "parkOnCarrierThread", Descriptor: "(ZJ)V", Callee: "unpin", Arguments: 1, AtEnd: true},
	}}
	// jucBlockers are what a thread parks on when it waits for a lock, and not for a condition or for work.
	jucBlockers = [...]string{"ReentrantLock$Sync", "ReentrantReadWriteLock$Sync", "StampedLock"}
)

type patcher struct {
	tool         jvmti.Env
	hooksDefined bool
}

// prepare takes the capability early: taken later, it would make the JVM discard all compiled code.
func (p *patcher) prepare(c *probe.Context) (err error) {
	if p.tool == 0 {
		p.tool, err = c.Agent.NewEnv(jvmti.CanRetransformClasses)
	}
	return err
}

func findJUCBlockers(env jni.Env) error {
	c := &java.Calls{Env: env}
	for i, name := range jucBlockers {
		setJUCClass(i, java.Keep(c, c.Load(Package+name)))
	}
	return c.Err
}

func (p *patcher) defineHooks(env jni.Env) error {
	if p.hooksDefined {
		return nil
	}
	hooks := slices.Concat(parkPatch.hooks, pinPatch.hooks)
	c := &java.Calls{Env: env}
	class := java.Try(c, func() (jni.Class, error) { return env.DefineClass(hooksClass, 0, classfile.Callees(hooksClass, hooks)) })
	for _, hook := range hooks {
		if c.Err == nil {
			c.Err = env.RegisterNatives(class, jni.Native{Name: hook.Callee, Signature: hook.CalleeDescriptor(), Address: hookAddress(hook.Callee)})
		}
	}
	c.Class(hooksClass) // Initialised now, so that no hook has to.
	p.hooksDefined = c.Err == nil
	return c.Err
}

// apply costs one safepoint. The hook event is on only meanwhile, because it slows class loading.
func (p *patcher) apply(env jni.Env, patch patch) error {
	c := &java.Calls{Env: env, Err: p.defineHooks(env)}
	class := c.Load(strings.ReplaceAll(patch.class, "/", "."))
	if c.Err != nil {
		return fmt.Errorf("cannot instrument %s: %w", patch.class, c.Err)
	}
	patchErr := errors.New("the JVM did not offer the class")
	err := errors.Join(p.tool.SetOwnThreadsOnly(true), p.tool.SetEventCallbacks(jvmti.Callbacks{
		ClassFileLoadHook: func(_ jni.Env, file jvmti.ClassFile) (patched []byte) {
			if file.Redefined != 0 && file.Name == patch.class {
				patched, patchErr = classfile.AddHooks(file.Data, hooksClass, patch.hooks)
			}
			return patched
		},
	}))
	if err == nil {
		err = errors.Join(p.tool.EnableEvents(jvmti.EventClassFileLoadHook), p.tool.RetransformClasses(class), p.tool.DisableEvents(jvmti.EventClassFileLoadHook))
	}
	if err == nil {
		err = patchErr
	}
	if err != nil {
		return fmt.Errorf("cannot instrument %s: %w", patch.class, err)
	}
	return nil
}
