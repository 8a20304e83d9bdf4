/** The whole catalogue, for natives=Natives. */
final class Natives {
    static native int popFrame(Thread thread);
    static native void suspendThread(Thread thread);
    static native void resumeThread(Thread thread);
    static native void prepareAgent(Class<?> type, boolean popAtBreakpoint);
    static native void ensureAtBreakpoint();
    static native void notifyAtBreakpoint();
    static native int getOwnedMonitorStackDepthInfo(Thread thread, Object[] monitors, int[] depths);
    static native boolean shouldExit();
}
