import goagent.Agent;
import goagent.Breakpoint;

/** Ends while a thread is held, and another waits for a hit. The arguments are the kind of thread and the way out. */
public class HeldAtExit {
    static void gate() {}

    public static void main(String[] args) throws Exception {
        Breakpoint forgotten = Agent.breakpoint(HeldAtExit.class, "gate");
        Thread held = Check.thread(args[0], HeldAtExit::gate);
        if (args[0].equals("user")) held.setDaemon(false);
        held.start();
        forgotten.await(Check.PATIENCE);
        Thread waiter = Check.start("platform", Natives::ensureAtBreakpoint);
        Check.until(() -> {
            StackTraceElement[] stack = waiter.getStackTrace();
            return stack.length > 0 && stack[0].getMethodName().equals("ensureAtBreakpoint");
        }, "the waiter waits");
        System.out.println("passed");
        if (args[1].equals("exit")) System.exit(0);
        if (args[1].equals("halt")) Runtime.getRuntime().halt(0);
    }
}
