/** A virtual thread sleeps where it cannot leave its carrier. Argument: monitor|initialiser. */
public class Pinned {
    static volatile long slept;

    static final class Slow {
        static {
            nap();
        }

        static void touch() {}
    }

    static void nap() {
        long start = System.nanoTime();
        Incident.sleep(500);
        slept = System.nanoTime() - start;
    }

    static synchronized void holdMonitor() {
        nap();
    }

    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        Incident.nextLine();
        Incident.start("virtual", "free", Pinned::nap).join();
        Incident.start("virtual", "pinned", args[0].equals("monitor") ? Pinned::holdMonitor : () -> Slow.touch()).join();
        Incident.truth("pinned_seconds", slept / 1e9);
        Incident.done();
    }
}
