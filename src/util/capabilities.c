#include "util/capabilities.h"

#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>

static bool has_flag(cap_t state, cap_value_t capability, cap_flag_t flag)
{
    cap_flag_value_t value;
    return cap_get_flag(state, capability, flag, &value) == 0 && value == CAP_SET;
}

bool capability_is_effective(int capability)
{
    const ino_t initial_namespace = 0xeffffffd; /* the kernel's PROC_USER_INIT_INO */
    struct stat own;
    if (stat("/proc/self/ns/user", &own) == 0 && own.st_ino != initial_namespace)
        return false;
    cap_t state = cap_get_proc();
    bool effective = state && has_flag(state, capability, CAP_EFFECTIVE);
    cap_free(state);
    return effective;
}

/* cap_set_proc changes only the calling thread, as long as pmctop is not linked with libpsx. */
static bool limit_to(uint64_t capabilities, bool permanently)
{
    cap_t state = cap_get_proc();
    if (!state)
        return false;
    uint64_t permitted = 0;
    for (cap_value_t i = 0; i < 64; i++)
        permitted |= has_flag(state, i, CAP_PERMITTED) ? CAPABILITY_BIT(i) : 0;
    /* Clearing the inheritable set makes the kernel clear the ambient set too. */
    if (permanently)
        cap_clear(state);
    cap_clear_flag(state, CAP_EFFECTIVE);
    for (cap_value_t i = 0; i < 64; i++) {
        if (permitted & capabilities & CAPABILITY_BIT(i)) {
            cap_set_flag(state, CAP_PERMITTED, 1, &i, CAP_SET);
            cap_set_flag(state, CAP_EFFECTIVE, 1, &i, CAP_SET);
        }
    }
    bool done = !permitted || cap_set_proc(state) == 0;
    cap_free(state);
    return done;
}

void capabilities_use(uint64_t capabilities)
{
    limit_to(capabilities, false);
}

void capabilities_pass_on(uint64_t capabilities)
{
    cap_t state = cap_get_proc();
    for (cap_value_t i = 0; state && i < 64; i++)
        if (capabilities & CAPABILITY_BIT(i) && has_flag(state, i, CAP_PERMITTED) &&
            cap_set_flag(state, CAP_INHERITABLE, 1, &i, CAP_SET) == 0 && cap_set_proc(state) == 0)
            cap_set_ambient(i, CAP_SET);
    cap_free(state);
}

bool capabilities_keep(uint64_t capabilities, struct error *error)
{
    return (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && limit_to(capabilities, true)) ||
           error_system(error, "cannot give up privilege");
}
