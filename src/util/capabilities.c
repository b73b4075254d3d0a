#include "util/capabilities.h"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

struct sets {
    struct __user_cap_header_struct header;
    struct __user_cap_data_struct words[_LINUX_CAPABILITY_U32S_3];
};

static bool read_sets(struct sets *sets)
{
    *sets = (struct sets){.header.version = _LINUX_CAPABILITY_VERSION_3};
    return syscall(SYS_capget, &sets->header, sets->words) == 0;
}

bool capability_is_effective(int capability)
{
    /* The kernel's PROC_USER_INIT_INO. */
    const ino_t first_namespace = 0xeffffffd;
    struct stat own;
    struct sets sets;
    if (stat("/proc/self/ns/user", &own) == 0 && own.st_ino != first_namespace)
        return false;
    return read_sets(&sets) && sets.words[capability / 32].effective >> capability % 32 & 1;
}

static bool narrow(uint64_t capabilities, bool for_good)
{
    struct sets sets;
    bool any = false;
    if (!read_sets(&sets))
        return false;
    for (size_t i = 0; i < COUNT_OF(sets.words); i++, capabilities >>= 32) {
        struct __user_cap_data_struct *word = &sets.words[i];
        any |= word->permitted != 0;
        word->effective = word->permitted & (uint32_t)capabilities;
        /* The ambient ones go with the inheritable. */
        if (for_good)
            *word = (struct __user_cap_data_struct){word->effective, word->effective, 0};
    }
    return !any || syscall(SYS_capset, &sets.header, sets.words) == 0;
}

void capabilities_use(uint64_t capabilities)
{
    narrow(capabilities, false);
}

bool capabilities_keep(uint64_t capabilities, struct error *error)
{
    return (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && narrow(capabilities, true)) ||
           error_system(error, "cannot give up privilege");
}
