/* Stands in for pmctop: has an unwinder in this process, gives it files, and checks its replies. */
#pragma once

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbol/unwinder.h"
#include "target.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/string_buffer.h"

enum { CLIENT_FILES = 64, CLIENT_JIT_MAP = CLIENT_FILES - 1 };

struct client {
    struct unwinder unwinder;
    struct file_source source;
    struct unwinder_status status;
    int files[CLIENT_FILES]; /* descriptors, or 0 */
    int debug_file;          /* the answer to each request for one, or 0 */
    unsigned asked[CLIENT_FILES];
    struct list names[CLIENT_FILES];
    /* The last stack: its names from the outermost on, each after a semicolon. */
    struct buffer stack;
    size_t depth;
    bool is_whole;
    const char *source_file;
    uint32_t line;
};

static inline int memory_file(const void *bytes, size_t size)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    REQUIRE(pwrite(fd, bytes, size, 0) == (ssize_t)size);
    return fd;
}

static inline int client_answer(void *context, const struct file_request *request)
{
    struct client *client = context;
    REQUIRE(request->file >= FILE_FIRST && request->file < CLIENT_FILES);
    REQUIRE(client->status.file == request->file);
    client->asked[request->file]++;
    int fd =
        request->kind == FILE_REQUEST_ITSELF ? client->files[request->file] : client->debug_file;
    return fd > 0 ? dup(fd) : -1;
}

static inline struct client *client_new(void)
{
    struct client *client = xcalloc(1, sizeof *client);
    client->source = (struct file_source){client_answer, client};
    unwinder_init(&client->unwinder, &client->source, &client->status);
    return client;
}

static inline void client_free(struct client *client)
{
    unwinder_free(&client->unwinder);
    for (size_t file = 0; file < CLIENT_FILES; file++) {
        if (client->files[file] > 0)
            close(client->files[file]);
        for (size_t i = 0; i < client->names[file].length; i++)
            free(client->names[file].items[i]);
        list_free(&client->names[file]);
    }
    if (client->debug_file > 0)
        close(client->debug_file);
    buffer_free(&client->stack);
    free(client);
}

static inline void client_describe(struct client *client, const struct code_mapping *mappings,
                                   size_t count)
{
    size_t size = sizeof(struct address_space_request) + count * sizeof *mappings;
    struct address_space_request *request = xcalloc(1, size);
    request->header = (struct message_header){REQUEST_ADDRESS_SPACE, (uint32_t)size};
    request->jit_map = CLIENT_JIT_MAP;
    memcpy(request->mappings, mappings, count * sizeof *mappings);
    REQUIRE(unwinder_handle(&client->unwinder, &request->header));
    free(request);
}

static inline void client_take_name(struct client *client, const struct name_reply *reply)
{
    size_t room = reply->header.size - sizeof *reply;
    REQUIRE(reply->file != FILE_NONE && reply->file < CLIENT_FILES);
    REQUIRE(memchr(reply->text, 0, room) && strlen(reply->text) <= UNWIND_NAME_MAX);
    struct buffer name = {0};
    if (reply->text[0])
        buffer_format(&name, "%s", reply->text);
    else
        buffer_format(&name, "%#llx", (unsigned long long)reply->address);
    list_add(&client->names[reply->file], name.data);
}

static inline const char *client_name(const struct client *client, uint32_t file, uint32_t name)
{
    REQUIRE(file < CLIENT_FILES && name <= client->names[file].length);
    return name ? client->names[file].items[name - 1] : "?";
}

static inline void client_take_stack(struct client *client, const struct stack_reply *reply)
{
    client->depth = (reply->header.size - sizeof *reply) / sizeof *reply->frames;
    REQUIRE(client->depth >= 1 && client->depth <= UNWIND_DEPTH_MAX);
    buffer_free(&client->stack);
    for (size_t i = client->depth; i-- > 0;)
        buffer_format(&client->stack, ";%s",
                      client_name(client, reply->frames[i].file, reply->frames[i].name));
    client->is_whole = reply->is_whole;
    client->source_file = client_name(client, reply->frames[0].file, reply->source);
    client->line = reply->line;
}

/* `registers` are in the order of a sample. Returns the names of the stack. */
static inline const char *client_sample(struct client *client, const uint64_t *registers,
                                        const void *stack, size_t stack_size)
{
    size_t size = sizeof(struct sample_request) + (stack_size + 7) / 8 * 8;
    struct sample_request *request = xcalloc(1, size);
    request->header = (struct message_header){REQUEST_SAMPLE, (uint32_t)size};
    request->stack_size = (uint32_t)stack_size;
    request->has_registers = request->wants_line = 1;
    memcpy(request->registers, registers, sizeof request->registers);
    memcpy(request->stack, stack, stack_size);
    REQUIRE(unwinder_handle(&client->unwinder, &request->header));
    REQUIRE(client->status.file == FILE_NONE);
    free(request);

    struct replies *replies = &client->unwinder.replies;
    const struct message_header *header = (const void *)replies->bytes;
    while (header->kind == REPLY_NAME) {
        client_take_name(client, (const void *)header);
        header = (const void *)((const char *)header + header->size);
    }
    REQUIRE(header->kind == REPLY_STACK &&
            (const unsigned char *)header + header->size == replies->bytes + replies->size);
    client_take_stack(client, (const void *)header);
    replies->size = 0;
    return client->stack.data;
}

/* A sample in which all other registers have the value of the PC. */
static inline const char *client_sample_at(struct client *client, uint64_t pc, uint64_t sp,
                                           uint64_t fp, const void *stack, size_t stack_size)
{
    static const uint8_t numbers[] = SAMPLED_REGISTERS;
    uint64_t registers[sizeof numbers];
    for (size_t i = 0; i < sizeof numbers; i++)
        registers[i] = numbers[i] == REGISTER_SP ? sp : numbers[i] == REGISTER_FP ? fp : pc;
    return client_sample(client, registers, stack, stack_size);
}
