#include "collect/profile/code_files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collect/profile/process_files.h"
#include "data/profile.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/debug_log.h"
#include "util/file.h"
#include "util/text.h"

/* A build runs its compiler again and again, and the symbols should be read only once. */
#define UNUSED_FILE_LIFETIME (5 * SECOND)

static struct code_file *add_file(struct code_files *files, uint32_t number, const char *path)
{
    struct code_file *file = xmalloc(sizeof *file);
    *file = (struct code_file){number, .fd = -1, .path = xstrdup(path), .last_used = files->now};
    name_remove_suffix(file->path, " (deleted)");
    const char *slash = strrchr(file->path, '/');
    file->object = slash ? slash + 1 : file->path;
    map_put(&files->by_number, number, file);
    return file;
}

static uint32_t next_number(struct code_files *files)
{
    return files->last_number = MAX(files->last_number + 1, (uint32_t)FILE_FIRST);
}

static void set_user(struct code_file *file, struct entity *process)
{
    entity_retain(process);
    entity_release(file->user);
    file->user = process;
}

/*
 * While a file is open its inode is not reused, but `cp` gives an inode new contents. A file
 * without a name changes only as the memory of a JIT compiler does, all the time.
 */
static bool is_unchanged(const struct code_file *file)
{
    struct stat now;
    return fstat(file->fd, &now) == 0 &&
           (now.st_nlink == 0 ||
            (now.st_size == file->status.st_size &&
             memcmp(&now.st_mtim, &file->status.st_mtim, sizeof now.st_mtim) == 0));
}

static int open_mapped(struct code_files *files, const struct entity *process,
                       const struct mapped_range *range)
{
    if (files->descriptors >= files->descriptors_max) {
        files->ran_out = true;
        return -1;
    }
    int fd = process_open_mapped_file(process, range->start, range->end, range->path, range->inode);
    if (fd < 0)
        debug_log("profile: cannot open %s of process %d", range->path, process->pid);
    files->descriptors += fd >= 0;
    return fd;
}

uint32_t code_files_add(struct code_files *files, struct entity *process,
                        const struct mapped_range *range)
{
    if (strcmp(range->path, OBJECT_VDSO) == 0)
        return code_files_find(files, FILE_VDSO)->number;
    if (!range->inode)
        return FILE_NONE;
    /* The subvolumes of btrfs share a device, and repeat each other's inode numbers. */
    uint64_t key = hash_mix(hash_mix(range->device, range->inode), text_hash(range->path));
    struct code_file *file = map_get(&files->by_inode, key);
    if (!file || !is_unchanged(file)) {
        int fd = open_mapped(files, process, range);
        if (!file || fd >= 0 || file->fd >= 0) {
            file = add_file(files, next_number(files), range->path);
            file->key = key;
            file->fd = fd;
            fstat(fd, &file->status);
            map_put(&files->by_inode, key, file);
        }
    }
    set_user(file, process);
    file->last_used = files->now;
    return file->number;
}

uint32_t code_files_add_jit_map(struct code_files *files, struct entity *process)
{
    struct code_file *file = add_file(files, next_number(files), OBJECT_JIT);
    set_user(file, process);
    return file->number;
}

struct code_file *code_files_find(struct code_files *files, uint32_t number)
{
    struct code_file *file = map_get(&files->by_number, number);
    return file || number != FILE_VDSO ? file : add_file(files, FILE_VDSO, OBJECT_VDSO);
}

int code_files_open(struct code_files *files, const struct file_request *request)
{
    const struct code_file *file = code_files_find(files, request->file);
    if (!file || file->withheld || !file->user)
        return -1;
    if (request->kind == FILE_REQUEST_ITSELF)
        return file->key ? fcntl(file->fd, F_DUPFD_CLOEXEC, 0) : process_open_jit_map(file->user);
    if (request->kind == FILE_REQUEST_BUILD_ID && request->build_id_size <= BUILD_ID_MAX)
        return process_open_by_build_id(file->user, request->build_id, request->build_id_size);
    if (request->kind == FILE_REQUEST_DEBUG_LINK && file->fd >= 0 &&
        memchr(request->debug_link, '\0', sizeof request->debug_link))
        return process_open_debug_link(file->user, file->path, request->debug_link);
    return -1;
}

void code_files_mark_used(struct code_files *files, uint32_t number)
{
    struct code_file *file = map_get(&files->by_number, number);
    if (file)
        file->last_used = files->now;
}

static void free_file(void *argument)
{
    struct code_file *file = argument;
    entities_release(&file->names);
    file_close(&file->fd);
    entity_release(file->user);
    free(file->path);
    free(file);
}

void code_files_expire(struct code_files *files, int64_t now,
                       void (*forget)(void *context, uint32_t number), void *context)
{
    struct list all = map_values(&files->by_number);
    for (size_t i = 0; i < all.length; i++) {
        struct code_file *file = all.items[i];
        if (file->number == FILE_VDSO || files->now - file->last_used < UNUSED_FILE_LIFETIME)
            continue;
        forget(context, file->number);
        map_remove(&files->by_number, file->number);
        if (map_get(&files->by_inode, file->key) == file)
            map_remove(&files->by_inode, file->key);
        files->descriptors -= file->fd >= 0;
        for (size_t name = 0; name < file->names.length; name++)
            files->name_bytes -= ((const struct entity *)file->names.items[name])->bytes;
        free_file(file);
    }
    list_free(&all);
    files->now = now;
}

void code_files_clear_names(struct code_files *files)
{
    struct list all = map_values(&files->by_number);
    for (size_t i = 0; i < all.length; i++)
        entities_release(&((struct code_file *)all.items[i])->names);
    list_free(&all);
    files->name_bytes = 0;
}

void code_files_free(struct code_files *files)
{
    map_free(&files->by_inode, NULL);
    map_free(&files->by_number, free_file);
}
