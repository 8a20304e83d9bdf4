import goagent.JvmtiException;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** What the scenarios share. They keep to Java 8, so that they run on every JDK. */
final class Check {
    static final Duration PATIENCE = Duration.ofSeconds(60);
    static final int JDK = Integer.parseInt(System.getProperty("java.specification.version").replace("1.", ""));

    interface Action {
        void run() throws Throwable;
    }

    static void that(boolean holds, String claim) {
        if (!holds) throw new AssertionError("untrue: " + claim);
    }

    static void equal(Object expected, Object actual, String what) {
        if (!Objects.equals(expected, actual)) throw new AssertionError(what + " is " + actual + "; expected " + expected);
    }

    static <T extends Throwable> T fails(Class<T> type, String text, Action action) {
        try {
            action.run();
        } catch (Throwable e) {
            if (type.isInstance(e) && String.valueOf(e.getMessage()).contains(text)) return type.cast(e);
            throw new AssertionError("expected " + type.getName() + " with \"" + text + "\"", e);
        }
        throw new AssertionError("expected " + type.getName() + " with \"" + text + "\", and nothing was thrown");
    }

    static void refused(int code, String name, Action action) {
        equal(code, fails(JvmtiException.class, "JVMTI_ERROR_" + name, action).code(), "the code");
    }

    static void until(BooleanSupplier condition, String what) {
        for (long start = System.nanoTime(); !condition.getAsBoolean(); LockSupport.parkNanos(200_000)) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) throw new AssertionError("gave up waiting until " + what);
        }
    }

    /** Makes a "virtual" thread, or else a platform daemon. A failure in it ends the JVM. */
    static Thread thread(String kind, Action body) {
        Runnable guarded = () -> {
            try {
                body.run();
            } catch (Throwable e) {
                e.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        };
        try {
            Thread thread = !kind.equals("virtual") ? new Thread(guarded) : (Thread) Class.forName("java.lang.Thread$Builder")
                    .getMethod("unstarted", Runnable.class).invoke(Thread.class.getMethod("ofVirtual").invoke(null), guarded);
            thread.setDaemon(true);
            return thread;
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static Thread start(String kind, Action body) {
        Thread thread = thread(kind, body);
        thread.start();
        return thread;
    }

    static void join(Thread thread) throws InterruptedException {
        thread.join(PATIENCE.toMillis());
        that(!thread.isAlive(), "the thread ends");
    }

    /** Leaves the JVM up for scraping until standard input closes. */
    static void passed() throws IOException {
        System.out.println("passed");
        while (System.in.read() >= 0) {
            continue;
        }
    }
}
