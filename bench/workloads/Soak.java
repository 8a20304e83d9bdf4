import java.io.File;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongUnaryOperator;

/** Churns through classes or threads, so many at each command. "classes" needs -Xbatch. */
public class Soak {
    static final int BATCH = 50;
    static volatile long sink;

    public static void main(String[] args) {
        // Disposable takes the class path for one directory, which is the first.
        System.setProperty("java.class.path", System.getProperty("java.class.path").split(File.pathSeparator)[0]);
        Commands.serve((name, count) -> {
            switch (name) {
                case "classes":
                    compileClasses(count);
                    break;
                case "short":
                    contend(Threads.PLATFORM, count, false);
                    break;
                case "live":
                    contend(Threads.PLATFORM, count, true);
                    break;
                case "virtual":
                    contend(Threads.virtual(), count, false);
                    break;
                case "collect":
                    System.gc();
                    break;
                default:
                    throw new IllegalArgumentException(name);
            }
            return new long[0];
        });
    }

    static void compileClasses(int count) throws Exception {
        for (int i = 1; i <= count; i++) {
            LongUnaryOperator payload = Disposable.load();
            for (int call = 0; call < 500; call++) sink = payload.applyAsLong(call);
            if (i % 2000 == 0) System.gc();
        }
    }

    /** Each batch meets new locks, which are held while it starts. Half want the monitor, and half the other lock. */
    static void contend(ThreadFactory factory, int count, boolean stay) throws InterruptedException {
        for (int left = count; left > 0; left -= BATCH) {
            int size = Math.min(left, BATCH);
            Object monitor = new Object();
            ReentrantLock lock = new ReentrantLock();
            CountDownLatch passed = new CountDownLatch(size);
            Runnable leave = () -> {
                passed.countDown();
                while (stay) LockSupport.park();
            };
            lock.lock();
            synchronized (monitor) {
                Threads.start(factory, size / 2, () -> {
                    lock.lock();
                    lock.unlock();
                    leave.run();
                });
                Threads.start(factory, size - size / 2, () -> {
                    synchronized (monitor) {
                        sink++;
                    }
                    leave.run();
                });
                LockSupport.parkNanos(100_000);
            }
            lock.unlock();
            passed.await();
        }
    }
}
