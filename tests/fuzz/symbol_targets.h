/* The fuzz targets of pmctop-unwinder. */
#pragma once

#include <fcntl.h>

#include "fake_pmctop.h"
#include "symbol/expression.h"
#include "symbol/go_table.h"
#include "symbol/jit_map.h"
#include "symbol/server.h"
#include "util/macros.h"

enum { CODE_START = 0x10000, STACK_START = 0x700000, STACK_WORDS = 32 };

/* Samples a file at many places, with a stack of return addresses and frame pointers. */
static inline void sample_all_over(struct client *client, uint64_t start, size_t size)
{
    uint64_t stack[STACK_WORDS];
    for (uint64_t offset = 0; offset < size; offset += offset < 1024 ? 5 : size / 16) {
        for (uint64_t i = 0; i < STACK_WORDS; i++)
            stack[i] = i % 4 == 2 ? STACK_START + 8 * (i + 4) : start + (offset + 7 * i) % size;
        client_sample_at(client, start + offset, STACK_START, STACK_START + 16, stack,
                         sizeof stack);
    }
}

/* The file is its own debug file too. */
static inline void fuzz_elf(struct input input)
{
    struct client *client = client_new();
    client->files[FILE_FIRST] = memory_file(input.bytes, input.length);
    client->debug_file = dup(client->files[FILE_FIRST]);
    client_describe(
        client, &(struct code_mapping){CODE_START, CODE_START + input.length, 0, FILE_FIRST, 0}, 1);
    sample_all_over(client, CODE_START, input.length);
    client_free(client);
}

static inline void fuzz_go_table(struct input input)
{
    struct go_table table;
    struct go_function function;
    if (!go_table_open(&table, (struct bytes){(const void *)input.bytes, input.length}))
        return;
    for (uint64_t address = table.text; address - table.text < 512; address += 3) {
        if (!go_table_find(&table, address, &function))
            continue;
        uint32_t line = 0;
        const char *source = go_table_line(&table, &function, address, &line);
        REQUIRE(function.start <= address && strlen(function.name) < input.length);
        REQUIRE(!source || (line > 0 && strlen(source) < input.length));
        REQUIRE(go_table_rule(&table, &function, address).cfa_offset >= 0);
    }
}

/* Each operation is three bytes: its code, and two signed operands. */
static inline void fuzz_expression(struct input input)
{
    Dwarf_Op operations[80] = {0};
    size_t count = MIN(input.length / 3, COUNT_OF(operations));
    for (size_t i = 0; i < count; i++) {
        const signed char *bytes = (const signed char *)input.bytes + 3 * i;
        operations[i] =
            (Dwarf_Op){(uint8_t)bytes[0], (Dwarf_Word)bytes[1], (Dwarf_Word)bytes[2], 3 * i};
    }
    const struct registers registers = {.values[REGISTER_SP] = 16, .unknown = 2};
    const struct stack_copy stack = {16, (const void *)input.bytes, input.length};
    uint64_t result;
    bool has_result = expression_evaluate(
        operations, count, &(struct expression_input){&registers, &stack, 32}, &result);
    REQUIRE(!has_result || count > 0);
}

static inline int answer_with(void *fd, const struct file_request *request)
{
    (void)request;
    return dup(*(int *)fd);
}

/* A map that is read while it grows gives the same names as one that is read at once. */
static inline void fuzz_jit_map(struct input input)
{
    int fd = memory_file(input.bytes, input.length / 2);
    const struct file_source source = {answer_with, &fd};
    struct jit_map *grown = jit_map_new(FILE_FIRST, &source);
    struct jit_map *whole = jit_map_new(FILE_FIRST, &source);
    jit_map_update(grown, 0);
    REQUIRE(pwrite(fd, input.bytes, input.length, 0) == (ssize_t)input.length);
    jit_map_update(grown, 0);
    jit_map_update(whole, 0);
    for (uint64_t address = 0; address < 256; address++) {
        const char *a = jit_map_find(grown, address);
        const char *b = jit_map_find(whole, address);
        REQUIRE(a ? b && strcmp(a, b) == 0 && a[0] && strlen(a) <= UNWIND_NAME_MAX : !b);
    }
    jit_map_free(grown);
    jit_map_free(whole);
    close(fd);
}

/* The only file is the vDSO. The replies must be whole messages. */
static inline void fuzz_unwinder_requests(struct input input)
{
    struct unwinder_status status = {0};
    const struct server_channels channels = {memory_file(input.bytes, input.length),
                                             memory_file("", 0), -1, &status, NULL};
    server_run(&channels);
    REQUIRE(status.file == FILE_NONE);
    off_t at = 0;
    for (struct message_header header; pread(channels.replies, &header, sizeof header, at) > 0;) {
        REQUIRE(header.kind == REPLY_NAME || header.kind == REPLY_STACK);
        REQUIRE(header.size > sizeof(struct stack_reply) && header.size % 8 == 0);
        at += header.size;
    }
    REQUIRE(at == lseek(channels.replies, 0, SEEK_END));
    close(channels.requests);
    close(channels.replies);
}
