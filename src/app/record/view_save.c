#include "app/record/view_save.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/search_path.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/text.h"

struct view_save {
    struct save_job base;
    struct buffer text;
    char path[PATH_MAX];
};

/* A failure shows when the file is created. */
static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
}

/* The file is replaced at once, so neither a full disk nor a second pmctop can damage it. */
static bool replace_file(struct view_save *job)
{
    char draft[PATH_MAX + sizeof ".XXXXXX"];
    text_format(draft, sizeof draft, "%s.XXXXXX", job->path);
    make_folders(job->path);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return false;
    errno = ENOSPC; /* for a short write */
    bool written = write(fd, job->text.data, job->text.length) == (ssize_t)job->text.length;
    if (close(fd) == 0 && written && rename(draft, job->path) == 0)
        return true;
    int cause = errno;
    unlink(draft);
    errno = cause;
    return false;
}

static void save(struct slow_lookup *head)
{
    struct view_save *job = (struct view_save *)head;
    struct error error;
    if (!*job->path)
        text_copy(job->base.result, NOTICE_SIZE,
                  "Cannot save the view: HOME is not set, or pmctop has file capabilities.");
    else if (replace_file(job))
        text_format(job->base.result, NOTICE_SIZE, "Saved the view in %s", job->path);
    else
        text_format(job->base.result, NOTICE_SIZE, "%s: %s",
                    error_set_system(&error, "Cannot save the view")->message, job->path);
}

static void destroy(struct slow_lookup *head)
{
    buffer_free(&((struct view_save *)head)->text);
    free(head);
}

struct save_job *view_save_new(struct buffer text)
{
    struct view_save *job = xcalloc(1, sizeof *job);
    job->base.head = (struct slow_lookup){save, destroy, .key = 0};
    job->text = text;
    search_path_of_saved_view(job->path);
    return &job->base;
}
