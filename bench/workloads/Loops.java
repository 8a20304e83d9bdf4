import java.util.concurrent.ThreadFactory;
import java.util.function.IntSupplier;

/** Runs a named loop for so many milliseconds, and answers with the operations done and the nanoseconds taken. */
public class Loops {
    static volatile long sink;
    static Bank bank;

    public static void main(String[] args) {
        Commands.serve(Loops::run);
    }

    static long[] run(String name, int millis) throws Exception {
        switch (name) {
            case "monitor":
            case "juc":
                return time(Threads.PLATFORM, 8, millis, () -> LockBench.fight(name.equals("juc")));
            case "yield":
                return time(Threads.virtual(), 64, millis, repeat(() -> {
                    Thread.yield();
                    return 1;
                }));
            case "spawn":
                ThreadFactory virtual = Threads.virtual();
                return time(virtual, 1, millis, repeat(() -> {
                    Threads.join(Threads.start(virtual, 100, () -> {}));
                    return 100;
                }));
            case "compute":
                return time(Threads.PLATFORM, Runtime.getRuntime().availableProcessors(), millis, repeat(() -> {
                    sink = descend(50, System.nanoTime());
                    return 1;
                }));
            case "h2":
                if (bank == null) bank = new Bank();
                return time(Threads.PLATFORM, 1, millis, repeat(bank::transfer));
            default:
                throw new IllegalArgumentException(name);
        }
    }

    static long descend(int depth, long x) {
        if (depth > 0) return descend(depth - 1, x + 1) ^ depth;
        for (int i = 0; i < 20; i++) x = LockBench.work(x);
        return x;
    }

    /** Every loop uses LockBench's switch and counter. */
    static Runnable repeat(IntSupplier step) {
        return () -> {
            long operations = 0;
            while (LockBench.running) operations += step.getAsInt();
            LockBench.OPERATIONS.add(operations);
        };
    }

    static long[] time(ThreadFactory factory, int count, int millis, Runnable body) {
        LockBench.OPERATIONS.reset();
        LockBench.running = true;
        long start = System.nanoTime();
        Thread[] threads = Threads.start(factory, count, body);
        Incident.sleep(millis);
        LockBench.running = false;
        Threads.join(threads);
        return new long[] {LockBench.OPERATIONS.sum(), System.nanoTime() - start};
    }
}
