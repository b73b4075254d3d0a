#include "system/proc_maps.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

/* A line is "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". */
bool proc_maps_parse_code(char *line, struct mapped_range *range)
{
    char *at;
    range->start = strtoull(line, &at, 16);
    range->end = strtoull(at + (*at == '-'), &at, 16);
    if (strlen(at) < sizeof " r-xp" || at[strlen(" r-")] != 'x')
        return false;
    range->offset = strtoull(at + strlen(" r-xp"), &at, 16);
    unsigned major = (unsigned)strtoul(at, &at, 16);
    range->device = makedev(major, (unsigned)strtoul(at + (*at == ':'), &at, 16));
    range->inode = strtoull(at, &at, 10);
    at += strspn(at, " ");
    range->path = strsep(&at, "\n");
    return true;
}
