#include "data/quota.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/array.h"
#include "util/macros.h"

uint32_t quotas_add(struct quotas *quotas, const char *cgroup, int64_t limit, int64_t period)
{
    quotas->items =
        array_reserve(quotas->items, &quotas->capacity, quotas->length + 1, sizeof *quotas->items);
    quotas->items[quotas->length] = (struct quota){xstrdup(cgroup), limit, period};
    return (uint32_t)quotas->length++;
}

void quotas_add_member(struct quotas *quotas, struct quota_member member)
{
    quotas->members = array_reserve(quotas->members, &quotas->member_capacity,
                                    quotas->member_count + 1, sizeof *quotas->members);
    quotas->members[quotas->member_count++] = member;
}

static int by_pid(const void *a, const void *b)
{
    return COMPARE(((const struct quota_member *)a)->pid, ((const struct quota_member *)b)->pid);
}

void quotas_seal(struct quotas *quotas)
{
    if (quotas->member_count > 0)
        qsort(quotas->members, quotas->member_count, sizeof *quotas->members, by_pid);
}

const struct quota_member *quotas_find(const struct quotas *quotas, pid_t pid)
{
    if (quotas->member_count == 0)
        return NULL;
    return bsearch(&(struct quota_member){.pid = pid}, quotas->members, quotas->member_count,
                   sizeof *quotas->members, by_pid);
}

struct quotas quotas_copy(const struct quotas *quotas)
{
    struct quotas copy = {0};
    for (size_t i = 0; i < quotas->length; i++)
        quotas_add(&copy, quotas->items[i].cgroup, quotas->items[i].limit, quotas->items[i].period);
    for (size_t i = 0; i < quotas->member_count; i++)
        quotas_add_member(&copy, quotas->members[i]);
    return copy;
}

size_t quotas_bytes(const struct quotas *quotas)
{
    size_t bytes = quotas->capacity * sizeof *quotas->items +
                   quotas->member_capacity * sizeof *quotas->members;
    for (size_t i = 0; i < quotas->length; i++)
        bytes += strlen(quotas->items[i].cgroup) + 1;
    return bytes;
}

void quotas_free(struct quotas *quotas)
{
    for (size_t i = 0; i < quotas->length; i++)
        free(quotas->items[i].cgroup);
    free(quotas->items);
    free(quotas->members);
    *quotas = (struct quotas){0};
}
