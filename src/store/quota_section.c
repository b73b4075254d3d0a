#include "store/quota_section.h"

#include <string.h>

#include "store/snapshot_format.h"
#include "util/clock.h"

void quota_section_write(struct buffer *out, const struct quotas *quotas)
{
    varint_write(out, quotas->length);
    for (size_t i = 0; i < quotas->length; i++) {
        varint_write_text(out, quotas->items[i].cgroup);
        varint_write(out, (uint64_t)(quotas->items[i].limit / MICROSECOND));
        varint_write(out, (uint64_t)(quotas->items[i].period / MICROSECOND));
    }
    varint_write(out, quotas->member_count);
    for (size_t i = 0; i < quotas->member_count; i++) {
        varint_write(out, (uint32_t)quotas->members[i].pid);
        varint_write(out, quotas->members[i].quota);
        varint_write(out, quotas->members[i].throttled / MICROSECOND);
    }
}

static int64_t read_microseconds(struct varint_reader *in)
{
    return (int64_t)varint_read_up_to(in, STORED_DURATION_MAX) * MICROSECOND;
}

void quota_section_read(struct varint_reader *in, struct quotas *quotas)
{
    for (uint64_t left = varint_read_up_to(in, QUOTAS_MAX); left > 0 && !in->failed; left--) {
        const char *cgroup = varint_read_text(in);
        int64_t limit = read_microseconds(in);
        int64_t period = read_microseconds(in);
        in->failed |= strlen(cgroup) > STORED_TEXT_MAX || limit == 0 || period == 0;
        if (!in->failed)
            quotas_add(quotas, cgroup, limit, period);
    }
    for (uint64_t left = varint_read_up_to(in, STORED_ITEMS_MAX); left > 0 && !in->failed; left--) {
        struct quota_member member = {.pid = (pid_t)varint_read_up_to(in, INT32_MAX)};
        member.quota = (uint32_t)varint_read_up_to(in, QUOTAS_MAX);
        member.throttled = (uint64_t)read_microseconds(in);
        in->failed |= member.quota >= quotas->length;
        if (!in->failed)
            quotas_add_member(quotas, member);
    }
}
