#include "collect/profile/perf_records.h"

struct user_state sample_user_state(const struct sample_record *sample)
{
    bool in_user_code = record_cpu_mode(&sample->header) == PERF_RECORD_MISC_USER;
    struct user_state state = {.ip = in_user_code ? sample->ip : 0};
    const uint64_t *field = sample->chain + sample->chain_length;
    uint64_t abi = SAMPLE_USER_FIELDS ? *field++ : PERF_SAMPLE_REGS_ABI_NONE;
    /* The kernel's own threads have no registers, and its workers for a process have zeros. */
    if (abi == PERF_SAMPLE_REGS_ABI_NONE || !field[UNWIND_REGISTER_IP])
        return state;
    state.ip = field[UNWIND_REGISTER_IP];
    if (abi != PERF_SAMPLE_REGS_ABI_64)
        return state;
    state.registers = field;
    field += UNWIND_REGISTERS;
    /* The space for the stack is followed by the number of bytes that the kernel could copy. */
    uint64_t space = *field++;
    state.stack = (const char *)field;
    state.stack_size = space ? (size_t)field[space / sizeof *field] : 0;
    return state;
}

uint64_t record_time(const struct perf_event_header *header)
{
    const void *start = header;
    const void *trailer = (const char *)header + header->size - sizeof(struct record_trailer);
    return header->type == PERF_RECORD_SAMPLE ? ((const struct sample_record *)start)->time
                                              : ((const struct record_trailer *)trailer)->time;
}
