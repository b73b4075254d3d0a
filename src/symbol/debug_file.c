#include "symbol/debug_file.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <string.h>

#include "util/text.h"

/* Without a build id, the whole file must be read for its checksum. */
enum { CHECKSUM_BYTES_MAX = 256 << 20 };

static bool has_build_id(const struct elf_file *file, const struct file_request *request)
{
    const void *id;
    return dwelf_elf_gnu_build_id(file->elf, &id) == (ssize_t)request->build_id_size &&
           memcmp(id, request->build_id, request->build_id_size) == 0;
}

static bool has_checksum(const struct elf_file *file, uint32_t checksum)
{
    bool matches = file->image.size <= CHECKSUM_BYTES_MAX &&
                   lzma_crc32(file->image.data, file->image.size, 0) == checksum;
    elf_file_release_pages(file);
    return matches;
}

static bool open_matching(struct elf_file *debug, const struct file_source *source,
                          const struct file_request *request, uint32_t checksum)
{
    if (!elf_file_map(debug, source->ask(source->context, request)))
        return false;
    if (request->build_id_size ? has_build_id(debug, request) : has_checksum(debug, checksum))
        return true;
    elf_file_close(debug);
    return false;
}

bool debug_file_open(struct elf_file *debug, const struct elf_file *stripped, uint32_t number,
                     const struct file_source *source)
{
    struct file_request request = {.file = number, .kind = FILE_REQUEST_BUILD_ID};
    const void *id;
    ssize_t id_size = dwelf_elf_gnu_build_id(stripped->elf, &id);
    if (id_size > 0 && id_size <= BUILD_ID_MAX) {
        request.build_id_size = (uint32_t)id_size;
        memcpy(request.build_id, id, request.build_id_size);
        if (open_matching(debug, source, &request, 0))
            return true;
    }

    /* The link is a name that ends in a zero, and then a checksum. */
    struct bytes link = elf_file_section_bytes(stripped, ".gnu_debuglink");
    uint32_t checksum;
    if (link.size <= sizeof checksum || !memchr(link.data, 0, link.size - sizeof checksum))
        return false;
    memcpy(&checksum, link.data + link.size - sizeof checksum, sizeof checksum);
    request.kind = FILE_REQUEST_DEBUG_LINK;
    text_copy(request.debug_link, sizeof request.debug_link, (const char *)link.data);
    return open_matching(debug, source, &request, checksum);
}
