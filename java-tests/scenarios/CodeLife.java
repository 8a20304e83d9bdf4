import goagent.Agent;
import goagent.Compilation;
import hooks.Hooks;
import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Predicate;

/** Gives subject's code a second address, by "relocation" or "recompilation", and has both copies freed. */
public class CodeLife {
    static final int PROFILED_HEAP = 1;

    static long subject(long x) {
        return 3 * x + 1;
    }

    static int filler() {
        return 0;
    }

    public static void main(String[] args) throws Exception {
        boolean relocate = args[0].equals("relocation");
        Method subject = CodeLife.class.getDeclaredMethod("subject", long.class);
        Check.equal(0, history().size(), "the compilations at first");
        Hooks.compile(subject, 4);
        await(all -> all.size() == 1);
        if (relocate) {
            Hooks.call("relocateNMethodFromMethod0", subject, PROFILED_HEAP);
            await(all -> all.size() == 2);
        }
        // The JVM may free the old code at once and use its address again.
        while (history().stream().map(Compilation::address).distinct().count() < 2) {
            Check.that(!relocate, "relocation changes the address");
            int known = history().size();
            Hooks.deoptimize(subject);
            Hooks.compile(subject, 4);
            await(all -> all.size() > known);
        }

        Compilation first = history().get(0), last = history().get(history().size() - 1);
        Check.that(first.tier() == 4 && last.tier() == 4 && first.size() > 0 && last.size() > 0, "both are C2's: " + history());
        Check.equal(relocate, first.id() == last.id(), "whether the id was kept");
        Check.equal(relocate, last.isRelocated(), "whether the second copy was relocated");
        Check.that(!first.isRelocated() && !last.isUnloaded(), "the first is original and the last is live: " + history());
        Check.that(!Natives.shouldExit(), "shouldExit is false while a copy is live");

        Hooks.deoptimize(subject);
        Method filler = CodeLife.class.getDeclaredMethod("filler");
        Check.until(() -> {
            freeCode(filler);
            return history().stream().allMatch(Compilation::isUnloaded);
        }, "both copies are unloaded");
        Check.that(Natives.shouldExit(), "shouldExit is true");
        System.out.println("truth copies " + history().size());
        Check.passed();
    }

    /** From JDK 20 the collector frees code. Before, a sweeper does, which on JDK 8 runs between compilations. */
    static void freeCode(Method filler) {
        Hooks.call("fullGC");
        if (Check.JDK == 8) {
            Hooks.compile(filler, 1);
            Hooks.deoptimize(filler);
        } else if (Check.JDK < 20) {
            Hooks.call("forceNMethodSweep");
        }
    }

    static List<Compilation> history() {
        return Agent.compilations(CodeLife.class, "subject");
    }

    static void await(Predicate<List<Compilation>> condition) throws Exception {
        Agent.awaitCompilations(CodeLife.class, "subject", condition, Check.PATIENCE);
    }
}
