// The record that every buffered JVMTI event becomes.
#ifndef GOAGENT_CAPTURE_EVENTS_H
#define GOAGENT_CAPTURE_EVENTS_H

#include "capture.h"

#define EVENTS_MAX_DEPTH 256
#define EVENTS_MAX_TEXT 512

// The frames follow it, and then the text.
typedef struct {
    int64_t time, thread_id, location, size, value;
    uintptr_t thread, object, type, method, field, address;
    int32_t depth, text_length;
} event_record;

typedef struct {
    uintptr_t jvmti;
    capture_ring *ring;
    uintptr_t thread_id_field; // 0 unless asked for
    int32_t depth;
    bool references;
} event_sink;

#pragma GCC visibility push(hidden)
// Returns NULL if there are too many, or the environment has one already.
event_sink *events_add_sink(event_sink sink);
// Returns 0 for an unknown event.
uintptr_t events_callback(int event);
#pragma GCC visibility pop

#endif
