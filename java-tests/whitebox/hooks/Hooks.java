package hooks;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/** HotSpot's test hooks, under whichever names this JDK gives them. They must be on the boot class path. */
public final class Hooks {
    private static final boolean IS_8 = System.getProperty("java.specification.version").equals("1.8");
    private static final Object VM = IS_8 || Integer.getInteger("java.specification.version") <= 17
            ? new sun.hotspot.WhiteBox() : new jdk.test.whitebox.WhiteBox();
    /** From JDK 9 on, all the hooks that take a method end in 0. */
    private static final String SUFFIX = IS_8 ? "" : "0";

    private Hooks() {}

    /** Under -Xbatch this returns once the code is installed. */
    public static void compile(Method method, int tier) {
        call("enqueueMethodForCompilation0", method, tier, -1);
        if (tier(method) != tier) {
            throw new AssertionError("the JVM has " + method + " at tier " + tier(method) + ", not " + tier);
        }
    }

    /** Returns the tier of the code in use, or 0 for none. */
    public static int tier(Method method) {
        return (Integer) call("getMethodCompilationLevel" + SUFFIX, method, false);
    }

    public static void deoptimize(Method method) {
        call("deoptimizeMethod" + SUFFIX, method, false);
    }

    public static Object call(String name, Object... arguments) {
        for (Method hook : VM.getClass().getDeclaredMethods()) {
            if (hook.getName().equals(name)) {
                try {
                    return hook.invoke(VM, arguments);
                } catch (IllegalAccessException | InvocationTargetException e) {
                    throw new AssertionError(name, e);
                }
            }
        }
        throw new AssertionError("no hook " + name);
    }
}
