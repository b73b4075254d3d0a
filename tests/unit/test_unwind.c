/* Steps a copy of this program through real code, and unwinds its stack at every instruction. */
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "../fuzz/fake_pmctop.h"
#include "symbol/elf_file.h"
#include "unit.h"

/* Its own name and its own frame, with no tail call. */
#define KEPT __attribute__((noinline, noclone))
#ifdef __clang__
#undef KEPT
#define KEPT __attribute__((noinline))
#endif

static volatile long sink;

struct tracee {
    pid_t pid;
    int memory;
    struct client *client;
    uint64_t registers[UNWIND_REGISTERS];
    unsigned char stack[UNWIND_STACK_BYTES_MAX];
    size_t stack_size;
};

static void describe_own_code(struct client *client)
{
    struct code_mapping mappings[CLIENT_FILES];
    size_t count = 0;
    char line[4096];
    FILE *maps = fopen("/proc/self/maps", "re");
    while (fgets(line, sizeof line, maps)) {
        char *at = line;
        struct code_mapping mapping = {.start = strtoull(at, &at, 16)};
        mapping.end = strtoull(at + 1, &at, 16);
        if (at[3] != 'x')
            continue;
        mapping.offset = strtoull(at + 5, &at, 16);
        at[strcspn(at, "\n")] = '\0';
        if (strchr(at, '/')) {
            mapping.file = FILE_FIRST + (uint32_t)count;
            assert_true(mapping.file < CLIENT_JIT_MAP);
            client->files[mapping.file] = open(strchr(at, '/'), O_RDONLY | O_CLOEXEC);
        } else if (strstr(at, "[vdso]")) {
            mapping.file = FILE_VDSO;
        }
        mappings[count++] = mapping;
    }
    fclose(maps);
    client_describe(client, mappings, count);
}

/* Returns the stack pointer. */
static uint64_t read_registers(struct tracee *tracee)
{
#if defined __x86_64__ || defined __aarch64__
    struct user_regs_struct all;
    assert_int_equal(
        ptrace(PTRACE_GETREGSET, tracee->pid, NT_PRSTATUS, &(struct iovec){&all, sizeof all}), 0);
#endif
#if defined __x86_64__
    const uint64_t sampled[] = {all.rax, all.rbx, all.rcx, all.rdx, all.rsi, all.rdi,
                                all.rbp, all.rsp, all.rip, all.r8,  all.r9,  all.r10,
                                all.r11, all.r12, all.r13, all.r14, all.r15};
    memcpy(tracee->registers, sampled, sizeof sampled);
    return all.rsp;
#elif defined __aarch64__
    memcpy(tracee->registers, &all, sizeof tracee->registers);
    return all.sp;
#else
    skip(); /* other machines have no stacks */
    return tracee->registers[0];
#endif
}

static KEPT void run_traced(void (*work)(void))
{
    if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
        _exit(1);
    raise(SIGSTOP);
    work();
    raise(SIGSTOP);
    _exit(0);
}

static struct tracee *start(void (*work)(void))
{
    pid_t pid = fork();
    if (pid == 0)
        run_traced(work);
    int status;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    if (!WIFSTOPPED(status)) {
        print_message("ptrace is forbidden here\n");
        skip();
    }
    char path[32];
    text_format(path, sizeof path, "/proc/%d/mem", pid);
    struct tracee *tracee = xcalloc(1, sizeof *tracee);
    tracee->pid = pid;
    tracee->memory = open(path, O_RDONLY);
    tracee->client = client_new();
    describe_own_code(tracee->client);
    return tracee;
}

/* Runs one instruction, and returns the stack after it, or NULL at the end of the work. */
static const char *step(struct tracee *tracee)
{
    int status;
    long signal = 0;
    do {
        assert_int_equal(ptrace(PTRACE_SINGLESTEP, tracee->pid, NULL, signal), 0);
        assert_int_equal(waitpid(tracee->pid, &status, 0), tracee->pid);
        assert_true(WIFSTOPPED(status));
        signal = WSTOPSIG(status);
    } while (signal == SIGUSR1);
    if (signal != SIGTRAP)
        return NULL;
    ssize_t size =
        pread(tracee->memory, tracee->stack, sizeof tracee->stack, (off_t)read_registers(tracee));
    assert_true(size > 0);
    tracee->stack_size = (size_t)size;
    return client_sample(tracee->client, tracee->registers, tracee->stack, tracee->stack_size);
}

static void finish(struct tracee *tracee)
{
    kill(tracee->pid, SIGKILL);
    waitpid(tracee->pid, NULL, 0);
    close(tracee->memory);
    client_free(tracee->client);
    free(tracee);
}

static void step_until(struct tracee *tracee, const char *part)
{
    for (const char *stack = ""; !strstr(stack, part);) {
        stack = step(tracee);
        assert_non_null(stack);
    }
}

/* Every stack of the work must be whole, and at least one must have `part`. */
static void assert_always_whole(void (*work)(void), const char *part)
{
    struct tracee *tracee = start(work);
    bool has_part = false;
    for (const char *stack; (stack = step(tracee));) {
        if (!tracee->client->is_whole || strncmp(stack, ";_start;", 8) != 0 ||
            !strstr(stack, ";main;") || !strstr(stack, ";run_traced"))
            fail_msg("at %" PRIx64 ", the stack is %s", tracee->registers[UNWIND_REGISTER_IP],
                     stack);
        has_part |= strstr(stack, part) != NULL;
    }
    finish(tracee);
    assert_true(has_part);
}

enum { LEAF_LINE = __LINE__ + 3 };
static KEPT void leaf(void)
{
    sink++;
}

static KEPT void with_alloca(void)
{
    volatile char *bytes = __builtin_alloca((size_t)(sink & 63) + 1);
    bytes[0] = 1;
    leaf();
    sink += bytes[0];
}

/* For this, gcc's rules on x86-64 are expressions. */
static KEPT void realigned(void)
{
    _Alignas(128) volatile char aligned[128];
    volatile char *bytes = __builtin_alloca((size_t)(sink & 63) + 1);
    aligned[0] = bytes[0] = 1;
    with_alloca();
    sink += aligned[0] + bytes[0];
}

TEST(stacks_are_whole_in_prologues_epilogues_and_frames_of_any_shape)
{
    assert_always_whole(realigned, ";run_traced;realigned;with_alloca;leaf");
}

static KEPT void read_clock(void)
{
    sink += clock_read(CLOCK_MONOTONIC);
}

TEST(stacks_are_whole_in_the_plt_the_c_library_and_the_vdso)
{
    assert_always_whole(read_clock, ";read_clock;clock_read;");
}

static KEPT void handler(int signal)
{
    leaf();
    sink += signal;
}

static KEPT void take_signal(void)
{
    sink += raise(SIGUSR1);
}

TEST(stacks_lead_from_a_signal_handler_to_the_interrupted_code)
{
    signal(SIGUSR1, handler);
    assert_always_whole(take_signal, ";handler;leaf");
}

TEST(a_copy_that_runs_out_is_not_whole)
{
    struct tracee *tracee = start(realigned);
    struct client *client = tracee->client;
    step_until(tracee, ";leaf");
    char *whole = xstrdup(client->stack.data);
    size_t cuts = 0;
    for (size_t size = 0; size < tracee->stack_size; size += 8) {
        const char *stack = client_sample(client, tracee->registers, tracee->stack, size);
        assert_string_equal(stack, whole + strlen(whole) - strlen(stack));
        assert_int_equal(client->is_whole, strlen(stack) == strlen(whole));
        cuts += !client->is_whole;
    }
    assert_true(cuts > 8);
    free(whole);
    finish(tracee);
}

TEST(the_innermost_frame_has_its_source_line)
{
    struct tracee *tracee = start(leaf);
    step_until(tracee, ";leaf");
    struct elf_file program;
    assert_true(elf_file_map(&program, open("/proc/self/exe", O_RDONLY)));
    if (elf_file_section_bytes(&program, ".debug_line").size > 0) {
        assert_contains(tracee->client->source_file, "test_unwind.c");
        assert_in_range(tracee->client->line, LEAF_LINE - 1, LEAF_LINE);
    } else {
        assert_int_equal(tracee->client->line, 0);
    }
    elf_file_close(&program);
    finish(tracee);
}

RUN_TESTS(cmocka_unit_test(stacks_are_whole_in_prologues_epilogues_and_frames_of_any_shape),
          cmocka_unit_test(stacks_are_whole_in_the_plt_the_c_library_and_the_vdso),
          cmocka_unit_test(stacks_lead_from_a_signal_handler_to_the_interrupted_code),
          cmocka_unit_test(a_copy_that_runs_out_is_not_whole),
          cmocka_unit_test(the_innermost_frame_has_its_source_line))
