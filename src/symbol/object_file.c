#include "symbol/object_file.h"

#include <stdlib.h>

#include "symbol/debug_file.h"
#include "symbol/go_table.h"
#include "symbol/source_lines.h"
#include "util/alloc.h"
#include "util/macros.h"

/* The dynamic linker's first code has neither a size nor call frame information. */
enum { ENTRY_CODE_BYTES = 96 };

/* The stubs through which a file calls other files count as one function in each section. */
static const char *const plt_sections[] = {".plt", ".plt.sec", ".plt.got"};

struct object_file {
    uint32_t number;
    const struct file_source *source;
    struct debug_account account;
    struct elf_file file, debug, embedded;
    uint64_t entry_point; /* or 0 */
    GElf_Shdr plt[COUNT_OF(plt_sections)];
    Dwarf_CFI *eh_frame;
    Dwarf *debug_frame;
    struct go_table go;
    struct symbol_table symbols, exported;
    struct source_lines lines;
    bool tried_debug, tried_debug_frame, tried_symbols, tried_lines;
};

static void open_go_table(struct object_file *object)
{
    struct bytes section = elf_file_section_bytes(&object->file, ".gopclntab");
    if (section.size == 0)
        section = elf_file_section_bytes(&object->file, ".data.rel.ro.gopclntab");
    if (!go_table_open(&object->go, section) || object->go.text != 0)
        return;
    /* Go's code is the start of .text only if Go's own linker has made the file, without C. */
    GElf_Shdr header;
    if (!elf_file_section(&object->file, ".eh_frame", &header) &&
        elf_file_section(&object->file, ".text", &header))
        object->go.text = header.sh_addr;
    else
        object->go = (struct go_table){0};
}

struct object_file *object_file_open(uint32_t number, const struct file_source *source,
                                     size_t *debug_bytes)
{
    struct object_file *object = xcalloc(1, sizeof *object);
    object->number = number;
    object->source = source;
    object->account.total = debug_bytes;
    object->tried_debug = number == FILE_VDSO;
    if (number == FILE_VDSO ? !elf_file_open_vdso(&object->file)
                            : !elf_file_map(&object->file, file_source_open(source, number)))
        return object;
    if (number == FILE_VDSO || !elf_file_entry_point(&object->file, &object->entry_point))
        object->entry_point = 0;
    for (size_t i = 0; i < COUNT_OF(plt_sections); i++)
        if (!elf_file_section(&object->file, plt_sections[i], &object->plt[i]))
            object->plt[i].sh_size = 0;
    object->eh_frame = dwarf_getcfi_elf(object->file.elf);
    open_go_table(object);
    return object;
}

void object_file_free(struct object_file *object)
{
    if (!object)
        return;
    source_lines_free(&object->lines);
    symbol_table_free(&object->symbols);
    symbol_table_free(&object->exported);
    dwarf_end(object->debug_frame);
    dwarf_cfi_end(object->eh_frame);
    elf_file_close(&object->embedded);
    elf_file_close(&object->debug);
    elf_file_close(&object->file);
    debug_account_close(&object->account);
    free(object);
}

void object_file_release_pages(const struct object_file *object)
{
    elf_file_release_pages(&object->file);
    elf_file_release_pages(&object->debug);
}

static bool is_first_try(bool *tried)
{
    bool is_first = !*tried;
    *tried = true;
    return is_first;
}

static const struct elf_file *debug_file(struct object_file *object)
{
    if (is_first_try(&object->tried_debug))
        debug_file_open(&object->debug, &object->file, object->number, object->source);
    return &object->debug;
}

/* Returns the call frame information of an address, which the caller must free, or NULL. */
static Dwarf_Frame *find_frame(struct object_file *object, uint64_t address)
{
    Dwarf_Frame *frame;
    if (dwarf_cfi_addrframe(object->eh_frame, address, &frame) == 0)
        return frame;
    if (is_first_try(&object->tried_debug_frame)) {
        object->debug_frame = debug_sections_open_frames(&object->file, &object->account);
        if (!object->debug_frame)
            object->debug_frame = debug_sections_open_frames(debug_file(object), &object->account);
    }
    return dwarf_cfi_addrframe(dwarf_getcfi(object->debug_frame), address, &frame) == 0 ? frame
                                                                                        : NULL;
}

static bool find_symbol(struct object_file *object, uint64_t address, struct function *function)
{
    if (is_first_try(&object->tried_symbols)) {
        if (!symbol_table_load(&object->symbols, &object->file, SHT_SYMTAB) &&
            !symbol_table_load(&object->symbols, debug_file(object), SHT_SYMTAB) &&
            elf_file_open_embedded(&object->embedded, &object->file))
            symbol_table_load(&object->symbols, &object->embedded, SHT_SYMTAB);
        /* .gnu_debugdata has only the functions that .dynsym lacks. */
        if (object->symbols.count == 0 || object->embedded.elf)
            symbol_table_load(&object->exported, &object->file, SHT_DYNSYM);
        object_file_release_pages(object);
    }
    return symbol_table_find(&object->exported, address, function) ||
           symbol_table_find(&object->symbols, address, function);
}

static struct function find_function(struct object_file *object, uint64_t address, bool has_cfi)
{
    for (size_t i = 0; i < COUNT_OF(plt_sections); i++)
        if (address - object->plt[i].sh_addr < object->plt[i].sh_size)
            return (struct function){object->plt[i].sh_addr, "@plt", true};
    struct function function;
    bool has_symbol = find_symbol(object, address, &function);
    if (has_symbol && function.has_size)
        return function;
    uint64_t start;
    bool has_start = elf_file_function_start(&object->file, address, &start);
    if (has_symbol && !(has_start && start > function.start))
        return function;
    return (struct function){.start = has_start && has_cfi ? start : address};
}

static bool is_entry_code(struct object_file *object, uint64_t address,
                          const struct function *function, bool has_cfi)
{
    uint64_t entry = object->entry_point;
    uint64_t start;
    if (entry == 0 || address < entry)
        return false;
    if (has_cfi || function->has_size)
        return function->start == entry;
    return address - entry < ENTRY_CODE_BYTES &&
           !(elf_file_function_start(&object->file, address, &start) && start >= entry);
}

/* arm64 has no call frame information for the code that a signal handler returns to. */
static bool is_sigreturn(const struct object_file *object, uint64_t offset)
{
    static const uint32_t code[] = {0xd2801168 /* mov x8, #139 */, 0xd4000001 /* svc #0 */};
    struct bytes image = object->file.image;
    /* For a caller, the offset is that of the byte before the return address. */
    offset = (offset + 1) & ~UINT64_C(3);
    return offset < image.size && image.size - offset >= sizeof code &&
           memcmp(image.data + offset, code, sizeof code) == 0;
}

bool object_file_describe(struct object_file *object, uint64_t offset, struct function *function,
                          struct frame_rule *rule)
{
    uint64_t address;
    struct go_function go;
    *rule = (struct frame_rule){.kind = RULE_FRAME_POINTER};
    if (!elf_file_code_address(&object->file, offset, &address))
        return false;
    if (go_table_find(&object->go, address, &go)) {
        *function = (struct function){go.start, go.name, true};
        *rule = go_table_rule(&object->go, &go, address);
        return true;
    }

    bool is_signal = false;
    Dwarf_Frame *frame = find_frame(object, address);
    bool has_cfi = frame != NULL;
    if (frame) {
        *rule = frame_rule_from_cfi(frame);
        dwarf_frame_info(frame, NULL, NULL, &is_signal);
        free(frame);
    }
    if (HAS_LINK_REGISTER && is_sigreturn(object, offset)) {
        rule->kind = RULE_SIGRETURN;
        is_signal = true;
    }
    /* A handler returns to the first byte of a function, and not to the byte after a call. */
    *function = find_function(object, address + is_signal, has_cfi);
    if (is_entry_code(object, address, function, has_cfi)) {
        rule->kind = RULE_OUTERMOST;
        function->start = function->name ? function->start : object->entry_point;
    }
    return true;
}

bool object_file_step(struct object_file *object, uint64_t offset, const struct stack_copy *stack,
                      struct registers *registers)
{
    uint64_t address;
    Dwarf_Frame *frame =
        elf_file_code_address(&object->file, offset, &address) ? find_frame(object, address) : NULL;
    bool stepped = frame && frame_step_by_expressions(frame, stack, registers);
    free(frame);
    return stepped;
}

const char *object_file_line(struct object_file *object, uint64_t offset, uint32_t *line)
{
    uint64_t address;
    struct go_function go;
    if (!elf_file_code_address(&object->file, offset, &address))
        return NULL;
    if (go_table_find(&object->go, address, &go))
        return go_table_line(&object->go, &go, address, line);
    if (is_first_try(&object->tried_lines) &&
        !source_lines_load(&object->lines, &object->file, &object->account))
        source_lines_load(&object->lines, debug_file(object), &object->account);
    return source_lines_find(&object->lines, address, &object->account, line);
}
