import goagent.Agent;

/** Calls the natives wrongly, or without what they need. The argument names the case. */
public class Misuse {
    static final class Misdeclared {
        static native int popframe(Thread thread);
        static native int suspendThread(Thread thread);
        native void resumeThread(Thread thread);
        static native void somebodyElses();
        static native void notifyAtBreakpoint();
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "arguments":
                arguments();
                break;
            case "unbound":
                Check.that(!Agent.isLoaded(), "the API is not bound");
                Check.fails(IllegalStateException.class, "-agentpath:/path/to/libgoagent.so=api", Agent::stack);
                Check.fails(IllegalStateException.class, "=api", () -> Agent.breakpoint(Misuse.class, "main"));
                break;
            case "options":
                Check.fails(IllegalStateException.class, "add target=", () -> Natives.prepareAgent(Misuse.class, false));
                Check.fails(IllegalStateException.class, "add target=", Natives::ensureAtBreakpoint);
                Check.fails(IllegalStateException.class, "add target=", Natives::shouldExit);
                Check.fails(IllegalStateException.class, "jit probe", () -> Agent.compilations(Misuse.class, "main"));
                break;
            default:
                Misdeclared.notifyAtBreakpoint();
                Check.fails(UnsatisfiedLinkError.class, "suspendThread", () -> Misdeclared.suspendThread(null));
        }
        Check.passed();
    }

    static void arguments() {
        Thread self = Thread.currentThread();
        Check.equal(10, Natives.popFrame(null), "popping null");
        Check.fails(NullPointerException.class, "thread", () -> Natives.suspendThread(null));
        Check.fails(NullPointerException.class, "thread", () -> Natives.resumeThread(null));
        Check.fails(IllegalStateException.class, "THREAD_NOT_SUSPENDED", () -> Natives.resumeThread(self));
        Check.fails(IllegalStateException.class, "THREAD_NOT_ALIVE", () -> Natives.suspendThread(new Thread()));
        Check.fails(NullPointerException.class, "class", () -> Natives.prepareAgent(null, false));
        Check.fails(IllegalArgumentException.class, "did you mean main?", () -> Natives.prepareAgent(Misuse.class, false));
        Natives.notifyAtBreakpoint();

        Object[] one = new Object[1];
        Check.equal(0, Natives.getOwnedMonitorStackDepthInfo(self, new Object[0], new int[0]), "the count without locks");
        synchronized (Misuse.class) {
            Check.equal(-1, Natives.getOwnedMonitorStackDepthInfo(null, one, new int[1]), "the count for a null thread");
            Check.equal(-1, Natives.getOwnedMonitorStackDepthInfo(self, null, new int[1]), "the count for null monitors");
            Check.equal(-1, Natives.getOwnedMonitorStackDepthInfo(self, one, null), "the count for null depths");
            Check.equal(-1, Natives.getOwnedMonitorStackDepthInfo(self, new Object[0], new int[1]), "the count for short monitors");
            Check.equal(-1, Natives.getOwnedMonitorStackDepthInfo(self, one, new int[0]), "the count for short depths");
            Check.equal(null, one[0], "an element after a failure");
            Check.fails(ArrayStoreException.class, "", () -> Natives.getOwnedMonitorStackDepthInfo(self, new String[1], new int[1]));
            Check.equal(1, Natives.getOwnedMonitorStackDepthInfo(self, one, new int[1]), "the count for an exact fit");
            Check.equal(Misuse.class, one[0], "the monitor");
        }
    }
}
