#include "machine.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct machine *mapped;

/* It is mapped at the start, since the program may later change its user or run out of files. */
__attribute__((constructor)) static void map_machine(void)
{
    char path[4096];
    const char *folder = getenv("SIM_MACHINE");
    snprintf(path, sizeof path, "%s/machine", folder ? folder : "$SIM_MACHINE");
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || lseek(fd, 0, SEEK_END) != sizeof *mapped ||
        (mapped = mmap(NULL, sizeof *mapped, PROT_READ, MAP_PRIVATE, fd, 0)) == MAP_FAILED) {
        fprintf(stderr, "sim: %s is unreadable, or of another version than sim.so\n", path);
        _exit(99);
    }
    close(fd);
}

const struct machine *machine(void)
{
    if (!mapped)
        map_machine();
    return mapped;
}

size_t machine_kind_of_cpu(int cpu)
{
    return (size_t)cpu % machine()->kind_count;
}
