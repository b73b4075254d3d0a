/*
 * The files that hold the code of sampled processes, and the names that the unwinder found in them.
 * pmctop only opens these files. It never reads them, since they belong to anyone.
 */
#pragma once

#include <sys/stat.h>

#include "data/entity.h"
#include "symbol/protocol.h"
#include "system/proc_maps.h"
#include "util/array.h"
#include "util/hash_map.h"

struct code_file {
    uint32_t number;
    uint64_t key;        /* in by_inode; 0 for a JIT map */
    int fd;              /* -1 if it could not be opened, and for a JIT map */
    struct stat status;  /* when it was opened */
    char *path;          /* as its processes see it */
    const char *object;  /* the name that is shown */
    struct entity *user; /* the process that mapped it last, in whose root its debug file lies */
    bool withheld;       /* it made the unwinder crash or hang */
    int64_t last_used;
    struct list names; /* entities, also for the source files; the first has the number 1 */
};

/* Set the first field, and zero the rest. */
struct code_files {
    size_t descriptors_max;
    size_t descriptors;
    bool ran_out; /* of descriptors */
    struct map by_number;
    struct map by_inode;
    uint32_t last_number;
    size_t name_bytes; /* of all files; whoever adds a name adds to it */
    int64_t now;       /* set by code_files_expire */
};

/*
 * Returns the number of the file behind a mapping, which may be FILE_NONE or FILE_VDSO. A new file
 * is opened at once, because its process may soon be gone.
 */
uint32_t code_files_add(struct code_files *files, struct entity *process,
                        const struct mapped_range *range);

/* Returns a number for the JIT map that a process may have. */
uint32_t code_files_add_jit_map(struct code_files *files, struct entity *process);

/* NULL for FILE_NONE, and for a file that has expired. */
struct code_file *code_files_find(struct code_files *files, uint32_t number);

/* Opens what the unwinder asks for. Returns a descriptor for the caller to close, or -1. */
int code_files_open(struct code_files *files, const struct file_request *request);

/* Keeps a file from expiring. */
void code_files_mark_used(struct code_files *files, uint32_t number);

/*
 * Closes the files that have not been used for a while, so that they can be unmounted and their
 * space freed. Calls `forget` with the number of each.
 */
void code_files_expire(struct code_files *files, int64_t now,
                       void (*forget)(void *context, uint32_t number), void *context);

void code_files_clear_names(struct code_files *files);
void code_files_free(struct code_files *files);
