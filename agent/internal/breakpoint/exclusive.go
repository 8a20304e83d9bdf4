package breakpoint

import (
	"errors"
	"fmt"
	"os"

	"github.com/goagent/goagent/agent/internal/probe"
	"github.com/goagent/goagent/jni"
	"github.com/goagent/goagent/jvmti"
)

// Reserve lets tool use capabilities that only one environment can hold, from the probe's later OnInit
// hooks on. Call it from Start.
//
// A debugger that loads after the agent stops the JVM if it finds them taken. So they are taken only for
// a moment now, which makes HotSpot keep them available, and for good once every agent has loaded.
func Reserve(c *probe.Context, tool jvmti.Env, exclusive jvmti.Capabilities) error {
	if err := take(c, tool, exclusive); err != nil {
		return err
	}
	c.OnInit(func(jni.Env) error {
		err := take(c, tool, exclusive)
		if err != nil && c.Options.Strict && !c.Agent.Attached {
			c.Fail(err)
			_ = c.Log.Sync()
			// Not Runtime.halt: on JDK 26 that waits a minute for this event handler to return.
			os.Exit(1)
		}
		return err
	})
	return tool.RelinquishCapabilities(exclusive)
}

func take(c *probe.Context, tool jvmti.Env, exclusive jvmti.Capabilities) error {
	err := tool.AddCapabilities(exclusive)
	switch {
	case !errors.Is(err, jvmti.ErrNotAvailable):
		return err
	case c.Agent.Attached:
		return probe.NotApplicable("it needs the agent from start-up, with -agentpath")
	}
	return fmt.Errorf("a debugger or another agent holds %v, which only one can have; remove -agentlib:jdwp, or do without this probe: %w",
		exclusive, jvmti.ErrNotAvailable)
}
