package attach

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/goagent/goagent/agent/goagent/internal/process"
)

const (
	disableFlag     = "-XX:+DisableAttachMechanism"
	maxCountersSize = 2 << 20
)

// flagsOf returns the words that a JVM took its flags from, in the order in which it applied them.
func flagsOf(p *process.Process) []string {
	variable := func(name string) []string { return strings.Fields(p.Getenv(name)) }
	return slices.Concat(variable("JAVA_TOOL_OPTIONS"), variable("JDK_JAVA_OPTIONS"), p.Arguments(), variable("_JAVA_OPTIONS"))
}

// forbidsAttach tells whether SIGQUIT would only make the JVM print its threads.
func (j *JVM) forbidsAttach() bool {
	if capabilities := j.capabilities(); len(capabilities) > 0 {
		return capabilities[0] == '0'
	}
	for _, flag := range slices.Backward(j.flags) {
		if strings.HasPrefix(flag, "-XX:") && strings.HasSuffix(flag, "DisableAttachMechanism") {
			return flag == disableFlag
		}
	}
	return false
}

// capabilities returns the JVM's own account, which also covers flags that came from files. It is
// empty if the JVM shares no perf counters.
func (j *JVM) capabilities() []byte {
	shared, _ := j.Files("rw-s")
	i := slices.IndexFunc(shared, func(path string) bool { return strings.HasPrefix(path, "/tmp/hsperfdata_") })
	if i < 0 {
		return nil
	}
	file, err := j.open(shared[i], unix.O_RDONLY|unix.O_NONBLOCK)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	counters, _ := io.ReadAll(io.LimitReader(file, maxCountersSize))
	_, value, _ := bytes.Cut(counters, []byte("sun.rt.jvmCapabilities\x00"))
	return bytes.TrimLeft(value, "\x00")
}
