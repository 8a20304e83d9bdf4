// The functions that the JVM looks for in an agent's library.
#include <stdint.h>
#include <stdio.h>

#include "_cgo_export.h"
#include "guest.h"

static int load(void *vm, char *options, int attached) {
    if (guest_failure()) {
        dprintf(2, "the Go agent is off: %s\n", guest_failure());
        return attached ? -1 : 0;
    }
    sigset_t saved;
    guest_enter(&saved);
    int result = goagentLoad((uintptr_t)vm, options, attached);
    guest_leave(&saved);
    return result;
}

int Agent_OnLoad(void *vm, char *options, void *reserved) {
    (void)reserved;
    return load(vm, options, 0);
}

int Agent_OnAttach(void *vm, char *options, void *reserved) {
    (void)reserved;
    return load(vm, options, 1);
}

void Agent_OnUnload(void *vm) {
    (void)vm;
    if (guest_failure()) return;
    sigset_t saved;
    guest_enter(&saved);
    goagentUnload();
    guest_leave(&saved);
}
