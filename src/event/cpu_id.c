#include "event/cpu_id.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "util/file.h"
#include "util/text.h"

static const char hex_digits[] = "0123456789abcdefABCDEF";

/* A missing file leaves the text empty. Only a lack of descriptors or memory is an error. */
static bool read_optional(const char *path, char *text, size_t size, struct error *error)
{
    text[0] = '\0';
    return file_read(AT_FDCWD, path, text, size) >= 0 || !error_is_shortage(errno) ||
           error_system(error, "cannot read %s", path);
}

/* Returns the text after "KEY\t: " in /proc/cpuinfo, or "". */
static const char *find_field(const char *cpuinfo, const char *key)
{
    char start[32];
    text_format(start, sizeof start, "\n%s\t", key);
    const char *line = strstr(cpuinfo, start);
    const char *colon = line ? strstr(line, ": ") : NULL;
    return colon ? colon + 2 : "";
}

bool cpu_id_read(char id[CPU_ID_SIZE], unsigned cpu, struct error *error)
{
    char text[4096] = "\n";
    char path[96];
    if (!read_optional("/proc/cpuinfo", text + 1, sizeof text - 1, error))
        return false;
    const char *vendor = find_field(text, "vendor_id");
    if (*vendor) {
        text_format(id, CPU_ID_SIZE, "%.*s-%lu-%lX-%lX", (int)strcspn(vendor, "\n"), vendor,
                    strtoul(find_field(text, "cpu family"), NULL, 10),
                    strtoul(find_field(text, "model"), NULL, 10),
                    strtoul(find_field(text, "stepping"), NULL, 10));
        return true;
    }
    text_format(path, sizeof path, "/sys/devices/system/cpu/cpu%u/regs/identification/midr_el1",
                cpu);
    if (!read_optional(path, text, sizeof text, error))
        return false;
    id[0] = '\0';
    if (text[0])
        text_format(id, CPU_ID_SIZE, "0x%08lx", strtoul(text, NULL, 16));
    return true;
}

/* Parses "-NUMBER", and moves `*text` past it. */
static bool take_number(const char **text, int base, unsigned long *number)
{
    char *end;
    if (**text != '-' || strspn(*text + 1, hex_digits) == 0)
        return false;
    *number = strtoul(*text + 1, &end, base);
    bool found = end > *text + 1 && *number <= 0xff;
    *text = end;
    return found;
}

bool cpu_id_parse(char id[CPU_ID_SIZE], const char *typed, struct error *error)
{
    enum { VENDOR_MAX = 12 };
    unsigned long numbers[3] = {0};
    char *end;
    if (strncasecmp(typed, "0x", 2) == 0) {
        unsigned long long midr = strtoull(typed, &end, 16);
        text_format(id, CPU_ID_SIZE, "0x%08llx", midr);
        if (end > typed + 2 && !*end && midr <= UINT32_MAX)
            return true;
    }
    const char *rest = typed + strcspn(typed, "-");
    int length = (int)MIN(rest - typed, VENDOR_MAX + 1);
    if (length > 0 && length <= VENDOR_MAX && take_number(&rest, 10, &numbers[0]) &&
        take_number(&rest, 16, &numbers[1])) {
        text_format(id, CPU_ID_SIZE, "%.*s-%lu-%lX", length, typed, numbers[0], numbers[1]);
        if (!*rest)
            return true;
        if (take_number(&rest, 16, &numbers[2]) && !*rest) {
            text_append(id, CPU_ID_SIZE, "-%lX", numbers[2]);
            return true;
        }
    }
    return error_usage(error,
                       "'%.40s' is not the id of a CPU, such as GenuineIntel-6-8F, "
                       "AuthenticAMD-25-11 or 0x410fd4f0; the model is in hexadecimal",
                       typed);
}

bool cpu_id_matches(const char *id, const char *patterns)
{
    char model[CPU_ID_SIZE];
    char pattern[CPU_ID_SIZE + 32];
    int dashes = 0;
    text_copy(model, sizeof model, id);
    for (char *at = model; *at; at++)
        if (*at == '-' && ++dashes == 3)
            *at = '\0';
    while (text_next_item(&patterns, ", ", pattern, sizeof pattern))
        if (fnmatch(pattern, model, FNM_CASEFOLD) == 0 || fnmatch(pattern, id, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

enum cpu_vendor cpu_id_vendor(const char *id)
{
    if (cpu_id_matches(id, "GenuineIntel-*"))
        return VENDOR_INTEL;
    if (cpu_id_matches(id, "AuthenticAMD-?-*, AuthenticAMD-1?-*, AuthenticAMD-2[0-2]-*"))
        return VENDOR_AMD_BEFORE_ZEN;
    if (cpu_id_matches(id, "AuthenticAMD-23-?, AuthenticAMD-23-[12]?"))
        return VENDOR_AMD_FIRST_ZEN;
    return cpu_id_matches(id, "AuthenticAMD-*") ? VENDOR_AMD : VENDOR_OTHER;
}
