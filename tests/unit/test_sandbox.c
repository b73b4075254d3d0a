/* What a process in the unwinder's sandbox can still do, and what the kernel says of it. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbol/protocol.h"
#include "symbol/sandbox.h"
#include "unit.h"
#include "util/capabilities.h"
#include "util/file.h"

static char verdict(long result)
{
    return result == -1 && errno == EPERM ? 'r' : 'A';
}

/* Reports an r for each call that is refused, and waits for the end of the stream. */
static void try_calls(int stream)
{
    struct error error;
    pid_t self = getpid();
    int null = open("/dev/null", O_WRONLY);
    if (dup2(null, UNWINDER_STATUS_FD + 9) < 0 || dup2(stream, UNWINDER_STREAM_FD) < 0 ||
        !sandbox_enter(&error))
        _exit(1);
    char verdicts[] = {
        verdict(open("/dev/null", O_RDONLY)),
        verdict(socket(AF_UNIX, SOCK_STREAM, 0)),
        verdict(kill(self, 0)),
        verdict(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)),
        verdict(execve("/nonexistent", (char *[]){(char[]){"none"}, NULL}, (char *[]){NULL})),
        verdict(prctl(PR_SET_DUMPABLE, 1, 0, 0, 0)),
        verdict((long)mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
        verdict(write(UNWINDER_STATUS_FD + 9, "", 1)),
    };
    bool reported = write(UNWINDER_STREAM_FD, verdicts, sizeof verdicts) > 0;
    syscall(SYS_exit_group, reported && read(UNWINDER_STREAM_FD, verdicts, 1) == 0 ? 0 : 1);
}

static const char *read_proc(pid_t pid, const char *name)
{
    static char text[8192];
    char path[64];
    text_format(path, sizeof path, "/proc/%d/%s", pid, name);
    assert_true(file_read(AT_FDCWD, path, text, sizeof text) > 0);
    return text;
}

TEST(the_sandbox_leaves_no_privilege_and_refuses_all_but_computing)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        try_calls(ends[1]);
    }
    close(ends[1]);
    char verdicts[16] = "";
    assert_true(read(ends[0], verdicts, sizeof verdicts - 1) > 0);
    assert_string_equal(verdicts, "rrrrrrrr");

    const char *status = read_proc(pid, "status");
    const char *lines[] = {"\nCapInh:\t0000000000000000\n",
                           "\nCapPrm:\t0000000000000000\n",
                           "\nCapEff:\t0000000000000000\n",
                           "\nCapAmb:\t0000000000000000\n",
                           "\nNoNewPrivs:\t1\n",
                           "\nSeccomp:\t2\n"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_contains(status, lines[i]);
    if (geteuid() == 0 && capability_is_effective(CAP_SETUID)) {
        assert_contains(status, "\nUid:\t65534\t65534\t65534\t65534\n");
        assert_contains(status, "\nGid:\t65534\t65534\t65534\t65534\n");
        assert_contains(status, "\nGroups:\t \n");
    }
    assert_contains(read_proc(pid, "limits"), "Max core file size        0                    0 ");

    /* The files of a process that cannot be traced do not belong to its user. */
    char path[64];
    struct stat memory;
    text_format(path, sizeof path, "/proc/%d/mem", pid);
    assert_int_equal(stat(path, &memory), 0);
    assert_int_equal(memory.st_uid, 0);

    int result;
    close(ends[0]);
    assert_int_equal(waitpid(pid, &result, 0), pid);
    assert_int_equal(result, 0);
}

RUN_TESTS(cmocka_unit_test(the_sandbox_leaves_no_privilege_and_refuses_all_but_computing))
