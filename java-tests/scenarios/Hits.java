import goagent.Agent;
import goagent.Breakpoint;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Reaches methods and lines a known number of times, for break=. The first argument names the case. */
public class Hits {
    static Instrumentation instrumentation;
    static volatile int sink;

    public static final class Plugin implements Runnable, Supplier<String> {
        static native void notifyAtBreakpoint();

        @Override
        public void run() {}

        /** It has a bridge. */
        @Override
        public String get() {
            return "";
        }
    }

    static void step(int i) {
        if (i % 4 == 0) {
            sink = i; // every fourth
        }
    }

    static void step(String overload) {}

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "count":
                count(args[1]);
                break;
            case "shared":
                shared();
                break;
            case "unload":
                unload(Integer.parseInt(args[1]), Integer.parseInt(args[2]));
                break;
            case "redefine":
                instrumentation.redefineClasses(new ClassDefinition(Hits.class, Loader.classFile("Hits")));
                System.out.println("redefined");
                System.in.read();
                step(0);
                break;
            default:
                new Plugin().run();
        }
        Check.passed();
    }

    static void count(String kind) throws Exception {
        List<Thread> threads = new ArrayList<>();
        while (threads.size() < 4) {
            threads.add(Check.start(kind, () -> {
                for (int i = 0; i < 5000; i++) step(i);
            }));
        }
        for (Thread thread : threads) Check.join(thread);
        step("");
        for (int i = 0; i < 3; i++) ((Supplier<?>) Loader.copyOf("Hits$Plugin")).get();
        Check.equal("7", Integer.toOctalString(7), "the result of a JDK method");
    }

    /** Enters Plugin.run three times: held by the API, held by the handshake, and freely. */
    static void shared() throws Exception {
        Plugin plugin = new Plugin();
        try (Breakpoint entry = Agent.breakpoint(Plugin.class, "run")) {
            Natives.prepareAgent(Plugin.class, false);
            Thread first = Check.start("platform", plugin::run);
            Check.equal(first, entry.await(Check.PATIENCE), "the thread that the API holds");
            Thread second = Check.start("platform", plugin::run);
            Natives.ensureAtBreakpoint();
            entry.release();
            Check.join(first);
            Natives.notifyAtBreakpoint();
            Check.join(second);
        }
        plugin.run();
    }

    static void unload(int copies, int mayStay) throws Exception {
        List<WeakReference<Class<?>>> classes = new ArrayList<>();
        while (classes.size() < copies) classes.add(useCopy());
        Check.until(() -> {
            System.gc();
            return classes.stream().filter(type -> type.get() != null).count() <= mayStay;
        }, "the copies unload");
    }

    static WeakReference<Class<?>> useCopy() throws Exception {
        Runnable copy = Loader.copyOf("Hits$Plugin");
        Agent.breakpoint(copy.getClass(), "get").close();
        try (Breakpoint entry = Agent.breakpoint(copy.getClass(), "run")) {
            Thread thread = Check.start("platform", copy::run);
            entry.await(Check.PATIENCE);
            entry.release();
            Check.join(thread);
        }
        return new WeakReference<>(copy.getClass());
    }
}
