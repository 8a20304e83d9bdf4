import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Optional;

/** The foreign function API, by reflection: it incubates in JDK 17, is a preview in 21, and is final from 22. */
final class Foreign {
    private static final String PACKAGE = Check.JDK == 17 ? "jdk.incubator.foreign." : "java.lang.foreign.";

    /** Returns a handle of type ()void that calls goagent_upcall(callback). */
    static MethodHandle throughGo(String library, MethodHandle callback) throws Exception {
        return Check.JDK == 17 ? incubating(library, callback) : standard(Paths.get(library), callback);
    }

    @SuppressWarnings("restricted")
    private static MethodHandle incubating(String library, MethodHandle callback) throws Exception {
        System.load(library);
        Object linker = call("CLinker", "getInstance", null);
        Object symbol = ((Optional<?>) call("SymbolLookup", "lookup", call("SymbolLookup", "loaderLookup", null), "goagent_upcall")).get();
        Object stub = call("CLinker", "upcallStub", linker, callback, voidOf(), call("ResourceScope", "globalScope", null));
        Object downcall = call("CLinker", "downcallHandle", linker, symbol, MethodType.methodType(void.class, type("MemoryAddress")),
                voidOf(type("CLinker").getField("C_POINTER").get(null)));
        return MethodHandles.insertArguments((MethodHandle) downcall, 0, stub);
    }

    private static MethodHandle standard(Path library, MethodHandle callback) throws Exception {
        Object linker = call("Linker", "nativeLinker", null), arena = call("Arena", "global", null);
        Object lookup = call("SymbolLookup", "libraryLookup", null, library, arena);
        Object symbol = ((Optional<?>) call("SymbolLookup", "find", lookup, "goagent_upcall")).get();
        Object options = Array.newInstance(type("Linker$Option"), 0);
        Object stub = call("Linker", "upcallStub", linker, callback, voidOf(), arena, options);
        Object downcall = call("Linker", "downcallHandle", linker, symbol, voidOf(type("ValueLayout").getField("ADDRESS").get(null)), options);
        return MethodHandles.insertArguments((MethodHandle) downcall, 0, stub);
    }

    private static Object voidOf(Object... parameters) throws Exception {
        Object layouts = Array.newInstance(type("MemoryLayout"), parameters.length);
        System.arraycopy(parameters, 0, layouts, 0, parameters.length);
        return call("FunctionDescriptor", "ofVoid", null, layouts);
    }

    private static Class<?> type(String name) throws ClassNotFoundException {
        return Class.forName(PACKAGE + name);
    }

    private static Object call(String type, String name, Object receiver, Object... arguments) throws Exception {
        for (Method method : type(type).getMethods()) {
            boolean fits = method.getName().equals(name) && method.getParameterCount() == arguments.length;
            for (int i = 0; fits && i < arguments.length; i++) fits = method.getParameterTypes()[i].isInstance(arguments[i]);
            if (fits) return method.invoke(receiver, arguments);
        }
        throw new NoSuchMethodException(type + "." + name);
    }
}
