package jdk.test.whitebox;

import java.lang.reflect.Executable;

/** The hooks of JDKs after 17. */
public final class WhiteBox {
    static {
        registerNatives();
    }

    private static native void registerNatives();

    public native boolean enqueueMethodForCompilation0(Executable method, int tier, int index);
    public native int getMethodCompilationLevel0(Executable method, boolean osr);
    public native int deoptimizeMethod0(Executable method, boolean osr);
    public native void relocateNMethodFromMethod0(Executable method, int heap);
    public native void fullGC();
    public native void verifyFrames(boolean print, boolean withRegisters);
}
