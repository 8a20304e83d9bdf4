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
            Check.that(classId(Ping.class) != 0, "the class has an id");
            Check.that(classId(Ping.class) != classId(String.class), "ids tell classes apart");
            Check.that(eventWriter(null) != null, "the thread has a writer");
            compileAtEachTier("classId");
            compileAtEachTier("eventWriter");
        }
        Check.passed();
    }

    static void compileAtEachTier(String name) throws Exception {
        Method method = JfrIntrinsics.class.getDeclaredMethod(name, Class.class);
        Agent.watch(JfrIntrinsics.class, name);
        Object interpreted = method.invoke(null, Ping.class);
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
