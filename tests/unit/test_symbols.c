/* Names and rules from ELF files. tests/fuzz/make-symbol-seeds has the source of these files. */
#include <dwarf.h>

#include "../fuzz/symbol_targets.h"
#include "symbol/debug_sections.h"
#include "symbol/demangle.h"
#include "unit.h"
#include "util/file.h"

enum { PLAIN = 0x300, HIDDEN = 0x310, OUTERMOST = 0x320, SIZELESS = 0x330, OTHER_START = 0x90000 };

struct seed {
    char bytes[16384];
    size_t size;
};

static struct seed read_seed(const char *name)
{
    struct seed seed;
    char path[4096];
    const char *top = getenv("srcdir"); /* as `make check` sets it */
    text_format(path, sizeof path, "%s/tests/fuzz/corpus/%s", top ? top : ".", name);
    ssize_t size = file_read(AT_FDCWD, path, seed.bytes, sizeof seed.bytes);
    assert_in_range(size, 1, sizeof seed.bytes - 2);
    seed.size = (size_t)size;
    return seed;
}

static int open_seed(const char *name)
{
    struct seed seed = read_seed(name);
    return memory_file(seed.bytes, seed.size);
}

/* The process has `fd` at CODE_START, and an intact file at OTHER_START. */
static struct client *client_with(int fd)
{
    const struct code_mapping mappings[] = {
        {CODE_START, CODE_START + 0x4000, 0, FILE_FIRST, 0},
        {OTHER_START, OTHER_START + 0x4000, 0, FILE_FIRST + 1, 0}};
    struct client *client = client_new();
    client->files[FILE_FIRST] = fd;
    client->files[FILE_FIRST + 1] = open_seed("elf/full");
    client_describe(client, mappings, COUNT_OF(mappings));
    return client;
}

static const char *name_at(struct client *client, uint64_t offset)
{
    client_sample_at(client, CODE_START + offset, STACK_START, 0, "", 0);
    return strrchr(client->stack.data, ';') + 1;
}

TEST(a_function_has_its_plainest_alias_and_nothing_beyond_its_end)
{
    struct client *client = client_with(open_seed("elf/full"));
    assert_string_equal(name_at(client, PLAIN + 2), "plain");
    assert_string_equal(client->source_file, "./seed.S");
    assert_int_equal(client->line, 7);
    assert_string_equal(name_at(client, PLAIN + 3), "0x303");
    assert_string_equal(name_at(client, HIDDEN + 2), "hidden");
    assert_string_equal(name_at(client, SIZELESS + 3), "sizeless");
    assert_string_equal(name_at(client, 0x3fff), "?");
    assert_int_equal(client->asked[FILE_FIRST + 1], 0);
    client_free(client);
}

TEST(a_stripped_file_gets_names_from_its_debug_file_only)
{
    const char *cases[][3] = {{"elf/stripped", NULL, "0x310"},
                              {"elf/stripped", "elf/debug-frame", "0x310"},
                              {"elf/stripped", "elf/full", "hidden"},
                              {"elf/embedded", NULL, "hidden"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct client *client = client_with(open_seed(cases[i][0]));
        client->debug_file = cases[i][1] ? open_seed(cases[i][1]) : 0;
        assert_string_equal(name_at(client, HIDDEN + 2), cases[i][2]);
        assert_string_equal(name_at(client, PLAIN), "plain");
        client_free(client);
    }
}

#ifdef __x86_64__
TEST(both_kinds_of_call_frame_information_lead_to_the_outermost_function)
{
    const char *files[] = {"elf/full", "elf/debug-frame"};
    /* The last call is the last instruction of its function. */
    const uint64_t stack[] = {0, CODE_START + HIDDEN + 1, CODE_START + OUTERMOST + 2};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct client *client = client_with(open_seed(files[i]));
        client_sample_at(client, CODE_START + PLAIN + 1, STACK_START, 0, stack, sizeof stack);
        assert_true(client->is_whole);
        assert_int_equal(client->depth, 3);
        assert_contains(client->stack.data, "shop");
        assert_contains(client->stack.data, ";hidden;plain");
        client_free(client);
    }
}
#else
TEST(both_kinds_of_call_frame_information_lead_to_the_outermost_function)
{
    print_message("the files are for x86-64\n");
    skip();
}
#endif

TEST(frame_pointers_make_a_whole_stack_only_if_they_end_in_zero)
{
    struct client *client = client_new();
    client_describe(client, &(struct code_mapping){CODE_START, OTHER_START, 0, FILE_NONE, 0}, 1);
    const struct {
        uint64_t first, second, return_address;
        size_t depth;
        bool is_whole;
    } cases[] = {
        {STACK_START, 0, CODE_START + 9, 3, true},
        {STACK_START, STACK_START + 32, CODE_START + 9, 3, false}, /* beyond the copy */
        {STACK_START, STACK_START, CODE_START + 9, 3, false},      /* in a circle */
        {STACK_START, 0, OTHER_START + 9, 2, false},               /* not to code */
        {0, 0, CODE_START + 9, 1, false},                          /* 0 by chance */
    };
    for (size_t i = 0; UNWIND_REGISTER_MASK && i < COUNT_OF(cases); i++) {
        const uint64_t stack[] = {STACK_START + 16, CODE_START + 5, cases[i].second,
                                  cases[i].return_address};
        client_sample_at(client, CODE_START, STACK_START, cases[i].first, stack, sizeof stack);
        assert_int_equal(client->depth, cases[i].depth);
        assert_int_equal(client->is_whole, cases[i].is_whole);
    }
    client_free(client);
}

TEST(a_damaged_file_or_jit_map_costs_only_its_own_names)
{
    const char *names[] = {"elf/full", "elf/debug-frame", "elf/stripped", "elf/embedded"};
    uint64_t random = 15;
    size_t survivors = 0;
    for (size_t round = 0; round < 200; round++) {
        struct seed seeds[] = {read_seed(names[round % COUNT_OF(names)]),
                               read_seed("jit-map/seed")};
        for (struct seed *seed = seeds; seed < seeds + COUNT_OF(seeds); seed++) {
            for (uint64_t count = 1 + random_below(&random, 40); count > 0; count--)
                seed->bytes[random_below(&random, seed->size)] = (char)random_below(&random, 256);
            if (random_below(&random, 8) == 0)
                seed->size = 1 + random_below(&random, seed->size);
        }
        struct client *client = client_with(memory_file(seeds[0].bytes, seeds[0].size));
        client->files[CLIENT_JIT_MAP] = memory_file(seeds[1].bytes, seeds[1].size);
        survivors += strcmp(name_at(client, PLAIN), "plain") == 0;
        sample_all_over(client, CODE_START, seeds[0].size);
        assert_string_equal(name_at(client, OTHER_START - CODE_START + HIDDEN), "hidden");
        assert_int_equal(client->line, 10);
        client_free(client);
    }
    assert_in_range(survivors, 20, 190);
}

TEST(debug_information_is_refused_once_the_budget_is_spent)
{
    struct elf_file file;
    size_t total = DEBUG_BUDGET_BYTES - 1;
    struct debug_account account = {.total = &total};
    assert_true(elf_file_map(&file, open_seed("elf/debug-frame")));
    assert_null(debug_sections_open_frames(&file, &account));
    total = 0;
    Dwarf *dwarf = debug_sections_open_frames(&file, &account);
    assert_non_null(dwarf);
    assert_true(total > 0);
    debug_account_close(&account);
    assert_int_equal(total, 0);
    dwarf_end(dwarf);
    elf_file_close(&file);
}

TEST(the_go_table_has_names_frame_sizes_and_lines)
{
    struct seed seed = read_seed("go-table/seed");
    struct go_table table;
    struct go_function function;
    uint32_t line;
    assert_true(go_table_open(&table, (struct bytes){(const void *)seed.bytes, seed.size}));
    assert_false(go_table_find(&table, 0xfff, &function));
    assert_false(go_table_find(&table, 0x1010, &function));
    assert_true(go_table_find(&table, 0x100f, &function));
    assert_string_equal(function.name, "main.f");
    assert_string_equal(go_table_line(&table, &function, 0x1003, &line), "main.go");
    assert_int_equal(line, 7);
    assert_non_null(go_table_line(&table, &function, 0x1004, &line));
    assert_int_equal(line, 9);
    assert_int_equal(go_table_rule(&table, &function, 0x1004).cfa_offset -
                         go_table_rule(&table, &function, 0x1003).cfa_offset,
                     24);
}

TEST(the_expression_of_a_plt_entry_knows_when_it_has_pushed)
{
    const Dwarf_Op plt[] = {{.atom = DW_OP_breg7, .number = 8},
                            {.atom = DW_OP_breg16},
                            {.atom = DW_OP_lit15},
                            {.atom = DW_OP_and},
                            {.atom = DW_OP_lit11},
                            {.atom = DW_OP_ge},
                            {.atom = DW_OP_lit3},
                            {.atom = DW_OP_shl},
                            {.atom = DW_OP_plus},
                            {.atom = DW_OP_deref}};
    struct registers registers = {.values = {[7] = 1000, [16] = 0x102a}};
    const struct expression_input input = {&registers, &(struct stack_copy){0}, 0};
    uint64_t cfa;
    assert_true(expression_evaluate(plt, COUNT_OF(plt) - 1, &input, &cfa));
    assert_int_equal(cfa, 1008);
    registers.values[16]++;
    assert_true(expression_evaluate(plt, COUNT_OF(plt) - 1, &input, &cfa));
    assert_int_equal(cfa, 1016);
    assert_false(expression_evaluate(plt, COUNT_OF(plt), &input, &cfa));
    registers.unknown = 1 << 7;
    assert_false(expression_evaluate(plt, COUNT_OF(plt) - 1, &input, &cfa));
}

TEST(names_lose_their_mangling_parameters_hashes_and_versions)
{
    const char *cases[][2] = {
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"example.com/a@v1.F", "example.com/a@v1.F"},
        {"_Znot_mangled", "_Znot_mangled"},
#ifdef HAVE_LIBIBERTY
        {"_ZNSt6vectorIiE9push_backERKi@GLIBCXX_3.4", "std::vector<int>::push_back"},
        {"_ZN4shop3addEi.cold", "shop::add"},
        {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
        {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write"},
        {"_RNvCs1234_4shop3add", "shop::add"},
#endif
    };
    char name[UNWIND_NAME_MAX + 1];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        demangle(cases[i][0], name);
        assert_string_equal(name, cases[i][1]);
    }
    char huge[10000] = "";
    demangle(memset(huge, 'a', sizeof huge - 1), name);
    assert_int_equal(strlen(name), UNWIND_NAME_MAX);
}

RUN_TESTS(cmocka_unit_test(a_function_has_its_plainest_alias_and_nothing_beyond_its_end),
          cmocka_unit_test(a_stripped_file_gets_names_from_its_debug_file_only),
          cmocka_unit_test(both_kinds_of_call_frame_information_lead_to_the_outermost_function),
          cmocka_unit_test(frame_pointers_make_a_whole_stack_only_if_they_end_in_zero),
          cmocka_unit_test(a_damaged_file_or_jit_map_costs_only_its_own_names),
          cmocka_unit_test(debug_information_is_refused_once_the_budget_is_spent),
          cmocka_unit_test(the_go_table_has_names_frame_sizes_and_lines),
          cmocka_unit_test(the_expression_of_a_plt_entry_knows_when_it_has_pushed),
          cmocka_unit_test(names_lose_their_mangling_parameters_hashes_and_versions))
