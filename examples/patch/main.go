// Patch is an agent that loads classes from a directory in place of the application's own, whatever
// jar or class loader those come from. Its event is synchronous, since the JVM waits for the answer.
//
//	go build -buildmode=c-shared -o libpatch.so ./examples/patch
//	java -agentpath:./libpatch.so=DIRECTORY ...
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/goagent/goagent/agent"
	"github.com/goagent/goagent/jni"
	"github.com/goagent/goagent/jvmti"
)

func init() { agent.Register(load) }

func main() {}

func load(a *agent.Agent) error {
	if a.Options == "" {
		return errors.New("name a directory of class files, as in -agentpath:libpatch.so=DIRECTORY")
	}
	patches, err := os.OpenRoot(a.Options)
	if err != nil {
		return err
	}
	tool, err := a.NewEnv(0)
	if err != nil {
		return err
	}
	// This runs on the thread that loads the class, and on many at once.
	hook := func(_ jni.Env, file jvmti.ClassFile) []byte {
		patch, err := patches.ReadFile(file.Name + ".class")
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) {
				a.OnError(err)
			}
			return nil // keeps the class as it is
		}
		agent.WriteStderr(fmt.Appendf(nil, "patched %s\n", file.Name))
		return patch
	}
	if err := tool.SetEventCallbacks(jvmti.Callbacks{ClassFileLoadHook: hook}); err != nil {
		return err
	}
	return tool.EnableEvents(jvmti.EventClassFileLoadHook)
}
