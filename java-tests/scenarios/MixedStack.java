import goagent.Agent;
import hooks.Hooks;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** Calls Go, which calls back, and has the JVM and the agent walk that stack. -Dlibrary names the agent. */
public class MixedStack {
    static final int CALLS = 20_000;
    static final MethodHandle THROUGH_GO;

    static int callbacks;
    static WeakReference<int[]> last;
    static List<String> ownFrames;
    static String maskInside;
    static Throwable failure;

    static {
        try {
            THROUGH_GO = Foreign.throughGo(System.getProperty("library"),
                    MethodHandles.lookup().findStatic(MixedStack.class, "callback", MethodType.methodType(void.class)));
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    /** The collector must find and update the reference that this frame keeps across the call. */
    static int caller(int value) throws Throwable {
        int[] kept = {value};
        last = new WeakReference<>(kept);
        THROUGH_GO.invokeExact();
        return last.get() == kept ? kept[0] : -1;
    }

    /** An exception here would end the JVM. */
    static void callback() {
        try {
            if (++callbacks > CALLS) examine();
        } catch (Throwable e) {
            failure = e;
        }
    }

    static void examine() throws Exception {
        Hooks.call("verifyFrames", true, true);
        Hooks.call("verifyFrames", false, false);
        WeakReference<Object> garbage = new WeakReference<>(new Object());
        Check.until(() -> {
            System.gc();
            return garbage.get() == null;
        }, "a collection has run");
        Hooks.call("verifyFrames", false, true);
        ownFrames = Agent.stack().stream().filter(frame -> frame.getClassName().equals("MixedStack"))
                .map(StackTraceElement::getMethodName).collect(Collectors.toList());
        maskInside = blockedSignals();
    }

    static String blockedSignals() throws Exception {
        return Files.readAllLines(Paths.get("/proc/thread-self/status")).stream().filter(line -> line.startsWith("SigBlk")).findAny().get();
    }

    public static void main(String[] args) throws Throwable {
        String mask = blockedSignals();
        for (int i = 0; i < CALLS; i++) Check.that(caller(i) == i, "the caller's frame is intact");
        Agent.awaitCompilations(MixedStack.class, "caller", all -> all.stream().anyMatch(c -> c.tier() == 4), Check.PATIENCE);
        Check.equal(4, Hooks.tier(MixedStack.class.getDeclaredMethod("caller", int.class)), "the caller's tier");
        Check.equal(CALLS, caller(CALLS), "the value kept across the collection");
        if (failure != null) throw failure;
        Check.equal(CALLS + 1, callbacks, "the callbacks");
        Check.equal(Arrays.asList("examine", "callback", "caller", "main"), ownFrames, "the Java frames on both sides of Go");
        Check.equal(mask, maskInside, "the signal mask in the callback");
        Check.equal(mask, blockedSignals(), "the signal mask afterwards");
        Check.passed();
    }
}
