#include "event/pmu_sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "util/file.h"
#include "util/text.h"

bool pmu_sysfs_check(const struct pmu_sysfs *sysfs, struct error *error)
{
    return error_pass(error, &sysfs->shortage);
}

bool pmu_sysfs_read(struct pmu_sysfs *sysfs, const char *pmu, const char *folder, const char *file,
                    char *text, size_t size)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%s/%s/%s", sysfs->devices, pmu, folder, file);
    if (file_read(AT_FDCWD, path, text, size) < 0)
        return error_is_shortage(errno) && error_system(&sysfs->shortage, "cannot read %s", path);
    text[strcspn(text, "\n")] = '\0';
    return true;
}

bool pmu_sysfs_read_type(struct pmu_sysfs *sysfs, const char *pmu, uint32_t *type)
{
    char text[16];
    uint64_t number;
    if (!pmu_sysfs_read(sysfs, pmu, ".", "type", text, sizeof text) ||
        !text_to_unsigned(text, UINT32_MAX, &number))
        return false;
    *type = (uint32_t)number;
    return true;
}

static int is_listed(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

struct dir_list pmu_sysfs_list(struct pmu_sysfs *sysfs, const char *pmu, const char *folder)
{
    char path[PATH_MAX];
    struct dirent **entries = NULL;
    text_format(path, sizeof path, "%s/%s/%s", sysfs->devices, pmu, folder);
    int length = scandir(path, &entries, is_listed, alphasort);
    if (length < 0 && error_is_shortage(errno))
        error_system(&sysfs->shortage, "cannot list %s", path);
    return (struct dir_list){entries, MAX(length, 0)};
}

void pmu_sysfs_free_list(struct dir_list folder)
{
    while (folder.length > 0)
        free(folder.entries[--folder.length]);
    free(folder.entries);
}

bool pmu_sysfs_next_range(const char **list, unsigned long *first, unsigned long *last)
{
    char *end;
    *first = *last = strtoul(*list, &end, 10);
    if (end == *list)
        return false;
    if (*end == '-')
        *last = strtoul(end + 1, &end, 10);
    *list = end + (*end == ',');
    return true;
}
