package sun.hotspot;

import java.lang.reflect.Executable;

/** The hooks of JDK 8 to 17. HotSpot binds those that it has, and prints a line for each that is not declared. */
public final class WhiteBox {
    static {
        registerNatives();
    }

    private static native void registerNatives();

    public native boolean enqueueMethodForCompilation0(Executable method, int tier, int index);
    public native int getMethodCompilationLevel(Executable method, boolean osr);
    public native int getMethodCompilationLevel0(Executable method, boolean osr);
    public native int deoptimizeMethod(Executable method, boolean osr);
    public native int deoptimizeMethod0(Executable method, boolean osr);
    public native void forceNMethodSweep();
    public native void fullGC();
    public native void verifyFrames(boolean print, boolean withRegisters);
}
