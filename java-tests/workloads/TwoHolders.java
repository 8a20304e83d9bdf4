import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

/**
 * Two methods take turns to hold a lock, for 30 and 10 ms, while another thread waits each time.
 * Arguments: monitor|reentrant|readwrite|stamped platform|virtual.
 */
public class TwoHolders {
    static final Object MONITOR = new Object();
    static final Object INNER = new Object();
    static final LongAdder WAITED = new LongAdder();
    static final List<Thread> VICTIMS = new ArrayList<>();
    static Lock exclusive;
    static Lock shared;
    static String threadKind;

    static void pause(long millis) {
        VICTIMS.add(Incident.start(threadKind, "victim", TwoHolders::victim));
        Incident.sleep(millis);
    }

    static void longHolder() {
        if (exclusive == null) {
            synchronized (MONITOR) {
                nested();
            }
        } else {
            exclusive.lock();
            pause(30);
            exclusive.unlock();
        }
    }

    /** Holds another monitor further in, which is not to be blamed. */
    static void nested() {
        synchronized (INNER) {
            pause(30);
        }
    }

    static void shortHolder() {
        if (exclusive == null) {
            synchronized (MONITOR) {
                pause(10);
            }
        } else {
            exclusive.lock();
            pause(10);
            exclusive.unlock();
        }
    }

    static void victim() {
        long start = System.nanoTime();
        if (shared == null) {
            synchronized (MONITOR) {
                WAITED.add(System.nanoTime() - start);
            }
        } else {
            shared.lock();
            WAITED.add(System.nanoTime() - start);
            shared.unlock();
        }
    }

    static double waitedDuring(Runnable holder) throws InterruptedException {
        Thread thread = Incident.start(threadKind, "holder", holder);
        thread.join();
        VICTIMS.remove(0).join();
        return WAITED.sumThenReset() / 1e9;
    }

    public static void main(String[] args) throws Exception {
        threadKind = args[1];
        if (args[0].equals("reentrant")) {
            exclusive = shared = new ReentrantLock();
        } else if (!args[0].equals("monitor")) {
            ReadWriteLock lock = args[0].equals("stamped") ? new StampedLock().asReadWriteLock() : new ReentrantReadWriteLock();
            exclusive = lock.writeLock();
            shared = lock.readLock();
        }
        System.out.println("ready");
        Incident.nextLine();
        double underLong = 0, underShort = 0;
        for (int round = 0; round < Integer.getInteger("rounds", 120); round++) {
            underLong += waitedDuring(TwoHolders::longHolder);
            underShort += waitedDuring(TwoHolders::shortHolder);
        }
        Incident.truth("waited_seconds", underLong + underShort);
        Incident.truth("long_share", underLong / (underLong + underShort));
        Incident.done();
    }
}
