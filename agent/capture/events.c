// A callback for each JVMTI event, which copies the arguments to a ring.
#include "events.h"

#include <pthread.h>
#include <string.h>

#define MAX_SINKS 64

static event_sink sinks[MAX_SINKS];
static int sink_count;

static event_sink *find_sink(uintptr_t jvmti) {
    int count = __atomic_load_n(&sink_count, __ATOMIC_ACQUIRE);
    for (int i = 0; i < count; i++) {
        if (sinks[i].jvmti == jvmti) return &sinks[i];
    }
    return NULL;
}

event_sink *events_add_sink(event_sink sink) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    event_sink *added = NULL;
    pthread_mutex_lock(&mutex);
    if (sink_count < MAX_SINKS && !find_sink(sink.jvmti)) {
        added = &sinks[sink_count];
        *added = sink;
        __atomic_store_n(&sink_count, sink_count + 1, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&mutex);
    return added;
}

// jni is NULL for the events during which the JVM must not be called.
static void emit(uint32_t event, void *jvmti, void *jni, event_record record, const char *text) {
    event_sink *sink = find_sink((uintptr_t)jvmti);
    if (!sink) return;
    record.time = capture_now();

    void *thread_id_field = (void *)__atomic_load_n(&sink->thread_id_field, __ATOMIC_RELAXED);
    if (jni && record.thread && thread_id_field) record.thread_id = capture_long_field(jni, (void *)record.thread, thread_id_field);
    capture_frame frames[jni && sink->depth ? sink->depth : 1];
    if (jni && sink->depth) record.depth = capture_stack(jvmti, (void *)record.thread, frames, sink->depth);
    if (text) record.text_length = strnlen(text, EVENTS_MAX_TEXT);
    uintptr_t *references[] = {&record.thread, &record.object, &record.type};
    for (int i = 0; i < 3; i++) {
        *references[i] = jni && sink->references ? (uintptr_t)capture_new_global_ref(jni, (void *)*references[i]) : 0;
    }

    size_t stack_size = record.depth * sizeof *frames;
    event_record *slot = capture_reserve(sink->ring, sizeof record + stack_size + record.text_length);
    if (!slot) {
        for (int i = 0; i < 3; i++) capture_delete_global_ref(jni, (void *)*references[i]);
        return;
    }
    *slot = record;
    if (stack_size) memcpy(slot + 1, frames, stack_size);
    if (text) memcpy((char *)(slot + 1) + stack_size, text, record.text_length);
    capture_commit(sink->ring, slot, event);
}

typedef uintptr_t handle;

// Trailing arguments that a record does not keep are left undeclared, which both ABIs allow.
#define UNPACK(...) __VA_ARGS__
#define ON_THREAD(number, parameters, ...)                                             \
    static void on_##number(void *jvmti, void *jni, handle thread UNPACK parameters) { \
        emit(number, jvmti, jni, (event_record){.thread = thread, __VA_ARGS__}, NULL); \
    }
#define WITHOUT_JNI(number, parameters, text, ...) \
    static void on_##number(void *jvmti UNPACK parameters) { emit(number, jvmti, NULL, (event_record){.time = 0, __VA_ARGS__}, text); }

#define AT_LOCATION , handle method, int64_t location
#define AT_FIELD AT_LOCATION, handle type, handle object, handle field
#define LOCATION .method = method, .location = location
#define FIELD LOCATION, .type = type, .object = object, .field = field

ON_THREAD(50, (), )                                                                                     // VMInit
WITHOUT_JNI(51, (), NULL, )                                                                             // VMDeath
ON_THREAD(52, (), )                                                                                     // ThreadStart
ON_THREAD(53, (), )                                                                                     // ThreadEnd
ON_THREAD(55, (, handle type), .type = type)                                                            // ClassLoad
ON_THREAD(56, (, handle type), .type = type)                                                            // ClassPrepare
WITHOUT_JNI(57, (), NULL, )                                                                             // VMStart
ON_THREAD(58, (AT_LOCATION, handle thrown), LOCATION, .object = thrown)                                 // Exception
ON_THREAD(59, (AT_LOCATION, handle thrown), LOCATION, .object = thrown)                                 // ExceptionCatch
ON_THREAD(60, (AT_LOCATION), LOCATION)                                                                  // SingleStep
ON_THREAD(61, (, handle method, uint8_t threw), .method = method, .value = threw)                       // FramePop
ON_THREAD(62, (AT_LOCATION), LOCATION)                                                                  // Breakpoint
ON_THREAD(63, (AT_FIELD), FIELD)                                                                        // FieldAccess
ON_THREAD(64, (AT_FIELD), FIELD)                                                                        // FieldModification
ON_THREAD(65, (, handle method), .method = method)                                                      // MethodEntry
ON_THREAD(66, (, handle method, uint8_t threw), .method = method, .value = threw)                       // MethodExit
ON_THREAD(67, (, handle method, handle code), .method = method, .address = code)                        // NativeMethodBind
WITHOUT_JNI(68, (, handle id, int32_t size, handle code), NULL, .method = id, .size = size, .address = code) // CompiledMethodLoad
WITHOUT_JNI(69, (, handle method, handle code), NULL, .method = method, .address = code)                // CompiledMethodUnload
WITHOUT_JNI(70, (, const char *name, handle code, int32_t size), name, .address = code, .size = size)   // DynamicCodeGenerated
WITHOUT_JNI(71, (), NULL, )                                                                             // DataDumpRequest
ON_THREAD(73, (, handle lock, int64_t timeout), .object = lock, .value = timeout)                       // MonitorWait
ON_THREAD(74, (, handle lock, uint8_t timed_out), .object = lock, .value = timed_out)                   // MonitorWaited
ON_THREAD(75, (, handle lock), .object = lock)                                                          // MonitorContendedEnter
ON_THREAD(76, (, handle lock), .object = lock)                                                          // MonitorContendedEntered
WITHOUT_JNI(81, (), NULL, )                                                                             // GarbageCollectionStart
WITHOUT_JNI(82, (), NULL, )                                                                             // GarbageCollectionFinish
WITHOUT_JNI(83, (, int64_t tag), NULL, .value = tag)                                                    // ObjectFree
ON_THREAD(84, (, handle made, handle type, int64_t size), .object = made, .type = type, .size = size)   // VMObjectAlloc
ON_THREAD(86, (, handle made, handle type, int64_t size), .object = made, .type = type, .size = size)   // SampledObjectAlloc
ON_THREAD(87, (), )                                                                                     // VirtualThreadStart
ON_THREAD(88, (), )                                                                                     // VirtualThreadEnd

// ClassFileLoadHook
static void on_54(void *jvmti, void *jni, handle redefined, handle loader, const char *name, handle domain, int32_t size) {
    (void)domain;
    emit(54, jvmti, jni, (event_record){.type = redefined, .object = loader, .size = size}, name);
}

// ResourceExhausted
static void on_80(void *jvmti, void *jni, int32_t flags, void *reserved, const char *description) {
    (void)reserved;
    emit(80, jvmti, jni, (event_record){.value = flags}, description);
}

uintptr_t events_callback(int event) {
#define CASE(number) \
    case number:     \
        return (uintptr_t)on_##number;
    switch (event) {
        CASE(50) CASE(51) CASE(52) CASE(53) CASE(54) CASE(55) CASE(56) CASE(57) CASE(58) CASE(59) CASE(60) CASE(61)
        CASE(62) CASE(63) CASE(64) CASE(65) CASE(66) CASE(67) CASE(68) CASE(69) CASE(70) CASE(71) CASE(73) CASE(74)
        CASE(75) CASE(76) CASE(80) CASE(81) CASE(82) CASE(83) CASE(84) CASE(86) CASE(87) CASE(88)
    }
    return 0;
}
