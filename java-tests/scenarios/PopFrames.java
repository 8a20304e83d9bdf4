/** Pops frames through the catalogue, with target=visit. The argument is the kind of thread. */
public class PopFrames {
    static final int OK = 0, NOT_SUSPENDED = 13, OPAQUE_FRAME = 32;

    static volatile int spins, evaluations, visits;
    static volatile boolean stop;

    static void spin(int argument) {
        spins++;
        while (!stop) {
            continue;
        }
    }

    static void visit() {
        visits++;
    }

    public static void main(String[] args) throws Exception {
        inBusyLoop(args[0]);
        atBreakpoint(args[0]);
        byItselfAtBreakpoint(args[0]);
        Check.join(Check.start(args[0], () -> Check.equal(OPAQUE_FRAME, Natives.popFrame(Thread.currentThread()), "popping a native frame")));
        Check.passed();
    }

    static void pop(Thread thread) {
        Check.equal(NOT_SUSPENDED, Natives.popFrame(thread), "popping a running thread");
        Natives.suspendThread(thread);
        Check.equal(OK, Natives.popFrame(thread), "popping a suspended thread");
    }

    static void inBusyLoop(String kind) throws Exception {
        Thread thread = Check.start(kind, () -> spin(++evaluations));
        Check.until(() -> spins == 1, "the loop runs");
        pop(thread);
        Natives.resumeThread(thread);
        Check.until(() -> spins == 2, "the method runs again");
        stop = true;
        Check.join(thread);
        Check.equal(1, evaluations, "the evaluations of the argument");
    }

    /** The frame is popped before its first instruction, so only a second breakpoint shows the second entry. */
    static void atBreakpoint(String kind) throws Exception {
        Natives.prepareAgent(PopFrames.class, false);
        Thread thread = Check.start(kind, () -> {
            Thread.yield(); // A virtual thread leaves its carrier and comes back.
            visit();
        });
        Natives.ensureAtBreakpoint();
        pop(thread);
        Natives.prepareAgent(PopFrames.class, false);
        Natives.resumeThread(thread);
        Natives.notifyAtBreakpoint();
        finishSecondEntry(thread, 0);
    }

    static void byItselfAtBreakpoint(String kind) throws Exception {
        Natives.prepareAgent(PopFrames.class, true);
        Thread thread = Check.start(kind, () -> visit());
        Natives.ensureAtBreakpoint();
        Natives.prepareAgent(PopFrames.class, false);
        Natives.notifyAtBreakpoint();
        finishSecondEntry(thread, 1);
    }

    static void finishSecondEntry(Thread thread, int earlierVisits) throws Exception {
        Natives.ensureAtBreakpoint();
        Check.equal(earlierVisits, visits, "the visits while the thread is held");
        Natives.notifyAtBreakpoint();
        Check.join(thread);
        Check.equal(earlierVisits + 1, visits, "the visits");
    }
}
