/* Shows the simulated CPU in /proc, /sys and uname, in place of the host's. */
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "machine.h"
#include "preload.h"

static bool is_simulated_in_proc(const char *path)
{
    return strcmp(path, "cpuinfo") == 0 || strcmp(path, "sys/kernel/nmi_watchdog") == 0;
}

static bool is_simulated_in_sys(const char *path)
{
    return fnmatch("bus/event_source*", path, 0) == 0 ||
           fnmatch("devices/system/cpu/smt*", path, 0) == 0 ||
           fnmatch("devices/system/cpu/cpu*/regs*", path, 0) == 0;
}

static const char *redirect(int folder, const char *path, char moved[PATH_MAX])
{
    struct statfs system;
    const char *root = "";
    if (is_simulated_in_proc(path) && fstatfs(folder, &system) == 0 &&
        system.f_type == PROC_SUPER_MAGIC)
        root = "/proc/";
    else if (!(strncmp(path, "/proc/", 6) == 0 && is_simulated_in_proc(path + 6)) &&
             !(strncmp(path, "/sys/", 5) == 0 && is_simulated_in_sys(path + 5)))
        return path;
    snprintf(moved, PATH_MAX, "%s%s%s", getenv("SIM_MACHINE"), root, path);
    return moved;
}

#define REDIRECT(folder, path) redirect(folder, path, (char[PATH_MAX]){""})

static mode_t mode_argument(int flags, va_list arguments)
{
    return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

EXPORT int openat(int folder, const char *path, int flags, ...)
{
    FIND_NEXT(openat);
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = mode_argument(flags, arguments);
    va_end(arguments);
    return next(folder, REDIRECT(folder, path), flags, mode);
}

EXPORT int open(const char *path, int flags, ...)
{
    FIND_NEXT(open);
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = mode_argument(flags, arguments);
    va_end(arguments);
    return next(REDIRECT(AT_FDCWD, path), flags, mode);
}

EXPORT FILE *fopen(const char *path, const char *mode)
{
    FIND_NEXT(fopen);
    return next(REDIRECT(AT_FDCWD, path), mode);
}

EXPORT int access(const char *path, int mode)
{
    FIND_NEXT(access);
    return next(REDIRECT(AT_FDCWD, path), mode);
}

EXPORT int stat(const char *path, struct stat *status)
{
    FIND_NEXT(stat);
    return next(REDIRECT(AT_FDCWD, path), status);
}

EXPORT DIR *opendir(const char *path)
{
    FIND_NEXT(opendir);
    return next(REDIRECT(AT_FDCWD, path));
}

EXPORT int scandir(const char *path, struct dirent ***entries, int (*keep)(const struct dirent *),
                   int (*compare)(const struct dirent **, const struct dirent **))
{
    FIND_NEXT(scandir);
    return next(REDIRECT(AT_FDCWD, path), entries, keep, compare);
}

EXPORT int uname(struct utsname *system)
{
    FIND_NEXT(uname);
    int result = next(system);
    if (result == 0 && machine()->release[0])
        memcpy(system->release, machine()->release, NAME_SIZE);
    return result;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
