#include "collect/profile/perf_buffers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "collect/profile/perf_records.h"
#include "event/pmu_sysfs.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/file.h"
#include "util/text.h"

enum {
    SAMPLES_MIN = 16,       /* that a buffer holds */
    SAMPLE_HEAD_MAX = 2048, /* bytes of a sample besides its stack */
    BUFFER_SIZE_MIN = 128 << 10,
    BUFFER_SIZE_USUAL = 512 << 10, /* every user may lock this much for each CPU */
    BUFFER_SIZE_MAX = 16 << 20,
    ALL_BUFFERS_SIZE = 32 << 20, /* unless the usual size for each CPU is more */
};

struct listed_record {
    uint64_t time;
    uint64_t position;
    struct perf_buffer *buffer;
};

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void read_online_cpus(char *text, size_t size)
{
    if (file_read(AT_FDCWD, "/sys/devices/system/cpu/online", text, size) < 0)
        text[0] = '\0';
}

/*
 * A CPU loses its events when it goes offline even for a moment, as in a suspend. The kernel makes
 * its topology folder anew when it returns, with a new inode.
 */
static uint64_t read_cpu_starts(const struct perf_buffers *buffers)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < buffers->length; i++) {
        char path[64];
        struct stat status;
        text_format(path, sizeof path, "/sys/devices/system/cpu/cpu%u/topology",
                    buffers->buffers[i].cpu);
        sum += stat(path, &status) == 0 ? status.st_ino : 0;
    }
    return sum;
}

/* The owner is an event on this thread that counts nothing, which any user may open. */
static bool open_buffer(const struct perf_buffers *buffers, struct perf_buffer *buffer)
{
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .disabled = 1,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1,
                                   .use_clockid = 1,
                                   .clockid = CLOCK_MONOTONIC,
                                   .watermark = 1,
                                   .wakeup_watermark = (uint32_t)buffers->size / 4};
    buffer->fd = (int)syscall(SYS_perf_event_open, &attr, 0, buffer->cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (buffer->fd < 0)
        return false;
    void *page =
        mmap(NULL, page_size() + buffers->size, PROT_READ | PROT_WRITE, MAP_SHARED, buffer->fd, 0);
    buffer->page = page == MAP_FAILED ? NULL : page;
    return buffer->page && epoll_ctl(buffers->epoll, EPOLL_CTL_ADD, buffer->fd,
                                     &(struct epoll_event){.events = EPOLLIN}) == 0;
}

static void close_all(const struct perf_buffers *buffers)
{
    for (struct perf_buffer *at = buffers->buffers; at < buffers->buffers + buffers->length; at++) {
        if (at->page)
            munmap(at->page, page_size() + buffers->size);
        at->page = NULL;
        file_close(&at->fd);
    }
}

static bool open_all(const struct perf_buffers *buffers)
{
    for (size_t i = 0; i < buffers->length; i++)
        if (!open_buffer(buffers, &buffers->buffers[i]))
            return false;
    return true;
}

static void list_cpus(struct perf_buffers *buffers)
{
    size_t capacity = 0;
    const char *list = buffers->online_cpus;
    read_online_cpus(buffers->online_cpus, sizeof buffers->online_cpus);
    for (unsigned long cpu, last; pmu_sysfs_next_range(&list, &cpu, &last);) {
        for (; cpu <= last; cpu++) {
            buffers->buffers = array_reserve(buffers->buffers, &capacity, buffers->length + 1,
                                             sizeof *buffers->buffers);
            buffers->buffers[buffers->length++] = (struct perf_buffer){(unsigned)cpu, .fd = -1};
        }
    }
}

bool perf_buffers_open(struct perf_buffers *buffers, unsigned samples, struct error *error)
{
    *buffers = (struct perf_buffers){epoll_create1(EPOLL_CLOEXEC), .size = BUFFER_SIZE_USUAL};
    if (buffers->epoll < 0)
        return error_system(error, "cannot create an epoll for samples");
    list_cpus(buffers);
    if (buffers->length == 0)
        return error_system(error, "cannot read /sys/devices/system/cpu/online");
    buffers->cpu_starts = read_cpu_starts(buffers);
    samples = MAX(samples, SAMPLES_MIN);
    while (buffers->size < MIN(samples * UNWIND_STACK_BYTES_MAX, BUFFER_SIZE_MAX) &&
           2 * buffers->size * buffers->length <= ALL_BUFFERS_SIZE)
        buffers->size *= 2;
    for (; !open_all(buffers); buffers->size /= 2) {
        bool over_limit = errno == EPERM;
        if (!over_limit && errno != ENOMEM)
            return error_system(error, "cannot make a buffer for samples");
        close_all(buffers);
        if (buffers->size == BUFFER_SIZE_MIN)
            return error_fail(error, "no memory can be locked for samples%s",
                              over_limit ? ". Fix: raise ulimit -l, or end your other profilers"
                                         : "");
    }
    return true;
}

void perf_buffers_close(struct perf_buffers *buffers)
{
    close_all(buffers);
    file_close(&buffers->epoll);
    free(buffers->buffers);
    free(buffers->records);
    buffer_free(&buffers->wrapped);
}

uint32_t perf_buffers_stack_size(const struct perf_buffers *buffers)
{
    return (uint32_t)MIN(buffers->size / SAMPLES_MIN, (size_t)UNWIND_STACK_BYTES_MAX);
}

bool perf_buffers_are_outdated(const struct perf_buffers *buffers)
{
    char now[sizeof buffers->online_cpus];
    read_online_cpus(now, sizeof now);
    return now[0] && (strcmp(now, buffers->online_cpus) != 0 ||
                      read_cpu_starts(buffers) != buffers->cpu_starts);
}

/* The result is valid until the next call. It has only the first `wanted` bytes of a sample. */
static const struct perf_event_header *record_at(struct perf_buffers *buffers,
                                                 const struct perf_buffer *buffer,
                                                 uint64_t position, size_t wanted)
{
    const char *data = (const char *)buffer->page + page_size();
    size_t offset = (size_t)(position & (buffers->size - 1));
    const struct perf_event_header *record = (const void *)(data + offset);
    size_t size = record->type == PERF_RECORD_SAMPLE ? MIN(record->size, wanted) : record->size;
    size_t first = buffers->size - offset;
    if (size <= first)
        return record;
    buffer_truncate(&buffers->wrapped, 0);
    buffer_add_bytes(&buffers->wrapped, data + offset, first);
    buffer_add_bytes(&buffers->wrapped, data, size - first);
    return (const void *)buffers->wrapped.data;
}

/* Lists the new records up to the time `limit`, and returns the time of the latest. */
static uint64_t list_records(struct perf_buffers *buffers, uint64_t limit)
{
    uint64_t latest = 0;
    for (struct perf_buffer *at = buffers->buffers; at < buffers->buffers + buffers->length; at++) {
        uint64_t head = __atomic_load_n(&at->page->data_head, __ATOMIC_ACQUIRE);
        while (at->listed < head) {
            const struct perf_event_header *record =
                record_at(buffers, at, at->listed, sizeof(struct sample_record));
            struct listed_record listed = {record_time(record), at->listed, at};
            if (listed.time > limit)
                break;
            buffers->records = array_reserve(buffers->records, &buffers->record_capacity,
                                             buffers->record_count + 1, sizeof listed);
            buffers->records[buffers->record_count++] = listed;
            latest = MAX(latest, listed.time);
            at->listed += record->size;
            at->samples += record->type == PERF_RECORD_SAMPLE;
        }
    }
    return latest;
}

static int compare_records(const void *left, const void *right)
{
    const struct listed_record *a = left;
    const struct listed_record *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->position, b->position);
}

bool perf_buffers_read(struct perf_buffers *buffers, record_visitor *visit, void *context)
{
    buffers->record_count = buffers->most_samples = 0;
    /* A record in a later buffer can depend on one that came after its own buffer was listed. */
    list_records(buffers, list_records(buffers, UINT64_MAX));
    if (buffers->record_count == 0)
        return true;
    qsort(buffers->records, buffers->record_count, sizeof *buffers->records, compare_records);
    for (size_t i = 0; i < buffers->record_count; i++) {
        const struct listed_record *listed = &buffers->records[i];
        visit(context, record_at(buffers, listed->buffer, listed->position, SIZE_MAX));
    }
    bool had_room = true;
    for (struct perf_buffer *at = buffers->buffers; at < buffers->buffers + buffers->length; at++) {
        uint64_t tail = at->page->data_tail;
        __atomic_store_n(&at->page->data_tail, at->listed, __ATOMIC_SEQ_CST);
        /* The buffer could fill up until that moment. */
        uint64_t used = __atomic_load_n(&at->page->data_head, __ATOMIC_SEQ_CST) - tail;
        had_room &= used + perf_buffers_stack_size(buffers) + SAMPLE_HEAD_MAX < buffers->size;
        buffers->most_samples = MAX(buffers->most_samples, at->samples);
        at->samples = 0;
    }
    return had_room;
}
