package e2e

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/goagent/goagent/internal/jvmtest"
)

func attachJcmd(t testing.TB, jdk jvmtest.JDK, jvm *jvmtest.JVM, arguments ...string) {
	t.Helper()
	output, err := exec.Command(jdk.Tool("jcmd"), append([]string{cliPID(jvm)}, arguments...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("jcmd %v: %v\n%s", arguments, err, output)
	}
}

func TestAttachThroughJcmd(t *testing.T) {
	jvmtest.Ends(t, func(t *testing.T, jdk jvmtest.JDK) {
		jdk.Require(t, 9, "jcmd JVMTI.agent_load")
		jvm := attachTarget(t, jdk, jvmtest.Run{})
		attachJcmd(t, jdk, jvm, "JVMTI.agent_load", jvmtest.Built(t, "libgoagent.so"), `"listen=0,address-file=address"`)
		jvm.AwaitAtLeast(1, "jvm_threads_current")
		jvm.Succeed()
	})
}

func TestAttachThroughJattach(t *testing.T) {
	jattach := jvmtest.NeedTool(t, "jattach")
	jvmtest.Ends(t, func(t *testing.T, jdk jvmtest.JDK) {
		jvm := attachTarget(t, jdk, jvmtest.Run{})
		output, err := exec.Command(jattach, cliPID(jvm), "load", jvmtest.Built(t, "libgoagent.so"), "true", "listen=0,address-file=address").CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		jvm.AwaitAtLeast(1, "jvm_threads_current")
		if url := cliRun(t, "attach", cliPID(jvm)).want(0, "already"); strings.TrimSpace(url) != "http://"+jvm.Address() {
			t.Errorf("goagent attach then printed %q", url)
		}
		jvm.Succeed()
	})
}

func cliPID(jvm *jvmtest.JVM) string { return strconv.Itoa(jvm.Process.Pid) }
