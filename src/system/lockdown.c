#include "system/lockdown.h"

#include <fcntl.h>
#include <string.h>

#include "util/file.h"

bool lockdown_hides_kernel_memory(struct procfs *proc)
{
    char text[4096];
    if (file_read(AT_FDCWD, "/sys/kernel/security/lockdown", text, sizeof text) > 0)
        return strstr(text, "[confidentiality]") != NULL;
    /* A container has no securityfs, but it sees the kernel's command line. */
    procfs_read_file(proc, "cmdline", text, sizeof text);
    return strstr(text, "lockdown=confidentiality") != NULL;
}
