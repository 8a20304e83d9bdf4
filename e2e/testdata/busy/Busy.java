import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Two threads take turns with a lock of each kind, and compute while they hold it, until standard input closes. */
public class Busy extends Thread {
    static final Object MONITOR = new Object();
    static final ReentrantLock LOCK = new ReentrantLock(true);
    static volatile long sink = 1;

    final boolean juc;

    Busy(boolean juc) {
        this.juc = juc;
    }

    static void compute() {
        long x = sink;
        for (int i = 0; i < 1_000_000; i++) x = x * x + (x >>> 7) + i;
        sink = x;
    }

    static void hold() {
        compute();
        LockSupport.parkNanos(50_000_000);
    }

    @Override public void run() {
        for (;; LockSupport.parkNanos(5_000_000)) {
            if (juc) {
                LOCK.lock();
                hold();
                LOCK.unlock();
            } else {
                synchronized (MONITOR) {
                    hold();
                }
            }
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 4; i++) {
            Thread thread = new Busy(i < 2);
            thread.setDaemon(true);
            thread.start();
        }
        System.out.println("ready");
        while (System.in.read() >= 0) {
            continue;
        }
    }
}
