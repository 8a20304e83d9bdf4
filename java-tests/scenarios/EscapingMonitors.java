import com.sun.management.ThreadMXBean;
import goagent.Agent;
import goagent.OwnedMonitor;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Reads locks that C2 may have eliminated. Run it with -Xbatch, and without inlining of the keep* methods. */
public class EscapingMonitors {
    static final int CALLS = 30_000;

    static volatile boolean hold, holding;

    static final class Door {}

    static final class Drawer {
        synchronized void open() {
            keepWaiting();
        }
    }

    static void keepWaiting() {
        while (hold) {
            holding = true;
        }
    }

    static void keepOne() {
        Door door = new Door();
        synchronized (door) {
            relockAndWait(door);
        }
    }

    static void relockAndWait(Door door) {
        synchronized (door) {
            keepWaiting();
        }
    }

    static void keepTwo() {
        Door door = new Door();
        synchronized (door) {
            relockAndOpen(door);
        }
    }

    static void relockAndOpen(Door door) {
        synchronized (door) {
            openDrawer();
        }
    }

    static void openDrawer() {
        new Drawer().open();
    }

    public static void main(String[] args) throws Exception {
        examine("keepOne", EscapingMonitors::keepOne, "Door 1");
        examine("keepTwo", EscapingMonitors::keepTwo, "Drawer 1", "Door 3");
        Check.passed();
    }

    static void examine(String method, Runnable body, String... expected) throws Exception {
        // The first to look makes the JVM restore the objects, so each way of looking gets a turn of its own.
        for (boolean throughApi : new boolean[] {false, true}) {
            long bytes = warmUp(body);
            System.out.println("truth " + method + "-bytes " + bytes);
            Agent.awaitCompilations(EscapingMonitors.class, method,
                    all -> all.stream().anyMatch(c -> c.tier() == 4 && !c.isOsr() && !c.isUnloaded()), Check.PATIENCE);
            holding = false;
            hold = true;
            Thread thread = Check.start("platform", body::run);
            Check.until(() -> holding, "the thread holds its locks");
            Check.equal(Arrays.asList(expected), throughApi ? fromApi(thread) : fromCatalogue(thread), "the monitors in " + method);
            hold = false;
            Check.join(thread);
        }
    }

    /** Returns the bytes that a compiled call allocates. */
    @SuppressWarnings("deprecation") // threadId needs JDK 19.
    static long warmUp(Runnable body) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = 0;
        for (int round = 0; round < 2; round++) {
            before = threads.getThreadAllocatedBytes(Thread.currentThread().getId());
            for (int i = 0; i < CALLS; i++) body.run();
        }
        return (threads.getThreadAllocatedBytes(Thread.currentThread().getId()) - before) / CALLS;
    }

    static List<String> fromCatalogue(Thread thread) {
        Object[] monitors = new Object[4];
        int[] depths = new int[4];
        List<String> found = new ArrayList<>();
        for (int i = 0, count = Natives.getOwnedMonitorStackDepthInfo(thread, monitors, depths); i < count; i++) {
            found.add(monitors[i].getClass().getSimpleName() + " " + depths[i]);
        }
        return found;
    }

    static List<String> fromApi(Thread thread) {
        List<String> found = new ArrayList<>();
        for (OwnedMonitor monitor : Agent.ownedMonitors(thread)) {
            found.add(monitor.object().getClass().getSimpleName() + " " + monitor.depth());
        }
        return found;
    }
}
