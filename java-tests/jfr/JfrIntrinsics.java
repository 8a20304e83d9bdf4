import goagent.Agent;
import goagent.Compilation;
import hooks.Hooks;
import java.lang.reflect.Method;
import java.util.List;
import jdk.jfr.Event;
import jdk.jfr.Recording;
import jdk.jfr.internal.JVM;

/** Compiles callers of JFR's intrinsics at each tier. It stands apart because it needs JFR's internals to compile. */
public class JfrIntrinsics {
    static final class Ping extends Event {}

    static long classId(Class<?> type) {
        return JVM.getClassId(type);
    }

    static Object eventWriter(Class<?> unused) {
        return JVM.getEventWriter();
    }

    public static void main(String[] args) throws Exception {
        try (Recording recording = new Recording()) {
            recording.setToDisk(false);
            recording.start();
            new Ping().commit(); // This gives the thread its writer.
            Check.that(interpretedId(Ping.class) != 0, "the class has an id");
            Check.that(interpretedId(Ping.class) != interpretedId(String.class), "ids tell classes apart");
            Check.that(eventWriter(null) != null, "the thread has a writer");
            compileAtEachTier("classId", interpretedId(Ping.class));
            compileAtEachTier("eventWriter", eventWriter(null));
        }
        Check.passed();
    }

    /** On JDK 8 and 11 getClassId exists only as an intrinsic, and the interpreter has another method. */
    static long interpretedId(Class<?> type) throws Exception {
        return Check.JDK > 11 ? classId(type) : (Long) JVM.class.getMethod("getClassIdNonIntrinsic", Class.class).invoke(null, type);
    }

    static void compileAtEachTier(String name, Object interpreted) throws Exception {
        Method method = JfrIntrinsics.class.getDeclaredMethod(name, Class.class);
        Agent.watch(JfrIntrinsics.class, name);
        Check.equal(0, Hooks.tier(method), "the tier of " + name + " at first");
        for (int tier = 1; tier <= 4; tier++) {
            int count = tier;
            Hooks.compile(method, tier);
            Check.equal(interpreted, method.invoke(null, Ping.class), name + " at tier " + tier);
            Check.equal(tier, Hooks.tier(method), "the tier after the call");
            List<Compilation> all = Agent.awaitCompilations(JfrIntrinsics.class, name, known -> known.size() >= count, Check.PATIENCE);
            Check.equal(count, all.size(), "the number of compilations");
            Check.equal(tier, all.get(count - 1).tier(), "the tier that the agent reports for " + name);
            Hooks.deoptimize(method);
        }
    }
}
