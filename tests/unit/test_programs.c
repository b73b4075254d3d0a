/* The rules that name programs, as data/programs.ini has them. */
#include <stdlib.h>
#include <unistd.h>

#include "config/program_config.h"
#include "system/name_lookup.h"
#include "unit.h"
#include "util/clock.h"

enum { LINE_SIZE = 1024 };

static int load_rules(void **state)
{
    struct config config = {0};
    struct error error;
    *state =
        config_load(&config, "/dev/null", &error) ? program_config_compile(&config, &error) : NULL;
    config_free(&config);
    return !*state;
}

static int free_rules(void **state)
{
    program_rules_release(*state);
    return 0;
}

/* In `line`, each | separates two arguments. */
static void name(const struct program_rules *rules, const char *command, const char *line,
                 const char *executable, char program[PROGRAM_SIZE])
{
    char arguments[LINE_SIZE];
    char cmdline[LINE_SIZE];
    size_t size = strlen(line) + 1;
    for (size_t i = 0; i < size; i++) {
        arguments[i] = *(line[i] == '|' ? "" : &line[i]);
        cmdline[i] = *(line[i] == '|' ? " " : &line[i]);
    }
    struct program_clues clues = {command, {arguments, arguments + size}, cmdline, executable};
    program_rules_apply(rules, &clues, program);
}

/* clang-format off */
static const struct {
    const char *command;
    const char *line;
    const char *program;
    const char *executable;
} cases[] = {
#define CASE(command, line, program) {command, line, program, ""}
    CASE("python3", "python3|-u|/srv/a.py|--port|1", "a.py"),
    CASE("python3", "python3|-m|http.server|8000", "http.server"),
    CASE("python3.11", "/usr/bin/python3.11|-uBmhttp.server", "http.server"),
    CASE("python3.13t", "python3.13t|-X|gil=0|-Wignore|-IW|error|--|a.py", "a.py"),
    CASE("pypy3", "pypy3|--jit|off|/srv/my app/run me.py", "run me.py"),
    CASE("python3", "python3|/srv/shop/", "shop"),
    CASE("python3", "python3|-m|cProfile|-o|out|a.py|x", "a.py"),
    CASE("python3", "python3|-m|sh|secret", "sh"),
    CASE("python3", "python3|-c|code|a.py", "python3"),
    CASE("python3", "python3|-uc|code", "python3"),
    CASE("python3", "python3|-ccode|secret", "python3"),
    CASE("python3", "python3|-|secret", "python3"),
    CASE("python3", "python3|--new-option|secret|a.py", "python3"),
    CASE("python3", "python3|-m", "python3"),
    CASE("python3", "python3||secret", "python3"),
    CASE("python3", "python3", "python3"),
    CASE("java", "java|-Xmx1g|-jar|/opt/shop.jar|secret", "shop.jar"),
    CASE("java", "java|-jar|-Dkey=secret|shop.jar", "shop.jar"),
    CASE("java", "java|-cp|a.jar:b.jar|--add-opens|x/y=z|-XX:+UseG1GC|kafka.Kafka|x", "kafka.Kafka"),
    CASE("java", "java|-p|mods|-m|shop/com.shop.Main|x", "com.shop.Main"),
    CASE("java", "java|--module=shop/com.shop.Main|x", "com.shop.Main"),
    CASE("java", "java|--class-path=a.jar|Main", "Main"),
    CASE("java", "java|@arguments|secret", "java"),
    CASE("node", "node|--max-old-space-size=4096|-r|dotenv/config|dist/api.js|x", "api.js"),
    CASE("nodejs", "nodejs|--inspect|--no-warnings|api.mjs", "api.mjs"),
    CASE("MainThread", "node|api.js", "api.js"),
    CASE("MainThread", "node|-e|code", "node"),
    CASE("node", "node|/app/.bin/ts-node|-T|api.ts|x", "api.ts"),
    CASE("node", "node|--eval=code|secret", "node"),
    CASE("node", "node|-p|code", "node"),
    CASE("node", "node|.|secret", "node"),
    CASE("ruby", "ruby|-w|-Ilib|-r|json|-W0|--yjit|app.rb|x", "app.rb"),
    CASE("ruby3.1", "ruby3.1|-ne|code", "ruby3.1"),
    CASE("bundle", "/usr/bin/ruby|/usr/bin/bundle|exec|puma|-C|x", "puma"),
    CASE("bundle", "ruby|/usr/bin/bundle|exec|ruby|-w|app.rb", "app.rb"),
    CASE("bundle", "ruby|/usr/bin/bundle|config|secret", "bundle"),
    CASE("bundle", "/usr/local/bin/sidekiq -r /srv/secret", "sidekiq"),
    CASE("ruby", "puma 6.4.0 (tcp://0.0.0.0:3000) [shop]", "puma"),
    CASE("perl", "perl|-wT|-I|lib|-MData::Dumper|-i.bak|-0777|job.pl|x", "job.pl"),
    CASE("perl", "perl|-lne|code|secret", "perl"),
    CASE("perl", "perl|-0777e|code", "perl"),
    CASE("perl", "perl|-E|code", "perl"),
    CASE("php8.2", "php8.2|-d|key=secret|-n|artisan|queue:work", "artisan"),
    CASE("php", "php|-f|job.php|--|x", "job.php"),
    CASE("php", "php|-r|code", "php"),
    CASE("php", "php|--|secret", "php"),
    CASE("php", "php|-S|host:80|router.php", "php"),
    CASE("dotnet", "dotnet|/app/Shop.Api.dll|x", "Shop.Api.dll"),
    CASE("dotnet", "dotnet|exec|--depsfile|a.json|Shop.dll", "Shop.dll"),
    CASE("dotnet", "dotnet|nuget|push|secret.dll", "dotnet"),
    CASE("bash", "/bin/bash|-euo|pipefail|+x|./backup.sh|x", "backup.sh"),
    CASE("sh", "sh|-ec|code|name", "sh"),
    CASE("bash", "bash|-oc|pipefail|code", "bash"),
    CASE("bash", "bash|-s|secret", "bash"),
    CASE("bash", "bash|/dev/fd/63|secret", "bash"),
    CASE("bash", "-bash", "bash"),
    CASE("busybox", "busybox|sh|-x|job.sh", "job.sh"),
    CASE("nightly-databas", "/bin/sh|-e|/usr/bin/nightly-database-backup|x", "nightly-database-backup"),
    CASE("nightly-databas", "/usr/bin/perl|-w -T|/usr/bin/nightly-database-backup", "nightly-database-backup"),
    CASE("count-the-visit", "/usr/bin/awk|-f|./count-the-visitors|x", "count-the-visitors"),
    CASE("payment-service", "/opt/payment-service-worker|--key|secret", "payment-service-worker"),
    CASE("payment-service", "payment-service-worker: job /secret", "payment-service-worker"),
    {"payment-service", "other|x", "payment-service-web", "/opt/payment-service-web"},
    {"payment-service", "./payment-service-web", "payment-service-web", "/opt/payment-service-2"},
    {"payment-service", "/my dir/payment-service-web", "payment-service-web", "/my dir/payment-service-web"},
    CASE("payment-service", "/my dir/payment-service-web", "payment-service"),
    {"Visual Studio C", "Visual Studio Code|x", "Visual Studio Code", "/opt/Visual Studio Code"},
    CASE("sudo", "sudo|-u|shop|python3|a.py", "sudo"),
    CASE("timeout", "timeout|60|python3|a.py", "timeout"),
    CASE("postgres", "postgres: user db [local] idle", "postgres"),
    CASE("postgres", "/usr/lib/postgresql/15/bin/postgres|-D|/var/lib/postgresql", "postgres"),
    CASE("postmaster", "/usr/bin/postmaster|-D|/var/lib/pgsql/data", "postgres"),
    CASE("postmaster", "postgres: checkpointer", "postgres"),
    CASE("nginx", "nginx: master process /usr/sbin/nginx -g daemon on;", "nginx"),
    CASE("sshd", "sshd: root@pts/0", "sshd"),
    CASE("php-fpm8.2", "php-fpm: pool www", "php-fpm"),
    CASE("redis-server", "/usr/bin/redis-server *:6379", "redis-server"),
    CASE("chrome", "/opt/chrome/chrome --user-data-dir=/secret/python3|x", "chrome"),
    CASE("gunicorn: worke", "gunicorn: worker [secret]", "gunicorn"),
    CASE("order-service-e", "order-service-europe", "order-service-europe"),
    CASE("npm exec secret", "npm exec secret", "npm"),
    CASE("tmux: server", "tmux|new|-s|secret", "tmux"),
    CASE("Web Content", "/usr/lib/firefox/firefox|-contentproc", "Web Content"),
    CASE("job secret", "worker|x", "job"),
    CASE("bundle", "ruby|/usr/bin/bundle|exec|rake db:migrate TOKEN=abc", "bundle"),
    CASE("node", "node|inspect|10.0.0.5:9229", "node"),
    CASE("/usr/sbin/munin", "/usr/sbin/munin-node", "munin-node"),
    CASE("python3", "/opt/my app/bin/python3|-c|code", "python3"),
    CASE("MainThread", "/opt/my app/bin/node|api.js", "api.js"),
};
/* clang-format on */

static void each_command_line_has_its_name(void **state)
{
    size_t wrong = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char program[PROGRAM_SIZE];
        name(*state, cases[i].command, cases[i].line, cases[i].executable, program);
        if (strcmp(program, cases[i].program) == 0)
            continue;
        print_error("%s is %s, and not %s\n", cases[i].line, program, cases[i].program);
        wrong++;
    }
    assert_int_equal(wrong, 0);
}

static void a_command_is_cut_like_a_title_if_the_command_line_is_unknown(void **state)
{
    static const struct {
        const char *parent;
        const char *command;
        const char *program;
    } commands[] = {{"sh", "npm view secret", "npm"},
                    {"sh", "gunicorn: worke", "gunicorn"},
                    {"sh", "tmux: server", "tmux"},
                    {"sh", "Web Content", "Web Content"},
                    {"sh", "Job TOKEN=abc", "Job"},
                    {"sh", "/bin/job secret", "job"},
                    {"kthreadd", "kworker/0:1", "kworker/0:1"}};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        struct entity fields = {
            .name = commands[i].parent, .cmdline = "", .user = "", .cgroup = ""};
        fields.parent = entity_new_process(&fields);
        fields.ppid = 2;
        fields.name = commands[i].command;
        struct entity *process = entity_new_process(&fields);
        assert_string_equal(process->program, commands[i].program);
        assert_true(entity_matches(process, &fields));
        assert_false(entity_has_own_names(process));
        entity_release(process);
        entity_release(fields.parent);
    }
}

/* From the interpreters' own manuals: options that a script may follow, and ones that replace it.
 */
static const struct {
    const char *command;
    const char *options[12];
    const char *endings[6];
} grammars[] = {
    {"python3",
     {"-u", "-OO", "-W|SECRET", "-XSECRET", "-uX|SECRET", "--check-hash-based-pycs|SECRET",
      "--new|SECRET"},
     {"-c|SECRET", "-IcSECRET", "-", "--|-"}},
    {"java",
     {"-DSECRET=SECRET", "-cp|SECRET", "--add-opens|SECRET", "--module-path=SECRET",
      "-javaagent:SECRET", "-ea", "--new|SECRET", "-Xlog:SECRET"},
     {"@SECRET", "-d|SECRET", "--describe-module|SECRET"}},
    {"node",
     {"-r|SECRET", "--title|SECRET", "--inspect=SECRET", "--no-warnings", "--new|SECRET",
      "--experimental-policy|SECRET", "--tls-keylog|SECRET"},
     {"-e|SECRET", "--eval=SECRET", "-pe|SECRET", "--print|SECRET", "-", "--run=SECRET"}},
    {"ruby",
     {"-w", "-I|SECRET", "-wrSECRET", "-C|SECRET", "--enable|SECRET", "-FSECRET",
      "--backtrace-limit|SECRET", "-E|SECRET"},
     {"-e|SECRET", "-neSECRET", "-W0e|SECRET", "-0e|SECRET", "-Kue|SECRET", "-"}},
    {"perl",
     {"-w", "-I|SECRET", "-wI|SECRET", "-MSECRET", "-iSECRET", "-l012", "-CS"},
     {"-e|SECRET", "-lane|SECRET", "-0777E|SECRET", "-l0e|SECRET", "-"}},
    {"php",
     {"-n", "-d|SECRET", "-ndSECRET", "--define|SECRET", "-c|SECRET", "-t|SECRET"},
     {"-r|SECRET", "-nR|SECRET", "--", "-S|SECRET", "--run|SECRET"}},
    {"bash",
     {"-e", "-o|SECRET", "-euo|SECRET", "+O|SECRET", "-oe|SECRET", "--rcfile|SECRET"},
     {"-c|SECRET", "-lc|SECRET", "-c|-e|SECRET", "-s", "-xs|--"}},
    {"dotnet", {"exec", "--depsfile|SECRET.dll", "--roll-forward|SECRET"}, {"SECRET", "run|--"}},
};

static const char *pick(uint64_t *seed, const char *const *choices, size_t most)
{
    const char *choice;
    while (!(choice = choices[random_below(seed, most)]))
        continue;
    return choice;
}

static void no_other_argument_becomes_a_name(void **state)
{
    static const char *const tails[] = {"SECRET",     "-m|SECRET",  "-jar|SECRET.jar", "--|SECRET",
                                        "/SECRET.py", "SECRET.dll", "-f|SECRET"};
    uint64_t seed = 0x70726f6772616d73;
    size_t named = 0;
    for (int round = 0; round < 20000; round++) {
        char line[LINE_SIZE];
        char program[PROGRAM_SIZE];
        size_t which = random_below(&seed, COUNT_OF(grammars));
        const char *command = grammars[which].command;
        bool has_script = random_below(&seed, 2);
        text_copy(line, sizeof line, command);
        for (uint64_t left = random_below(&seed, 5); left > 0; left--)
            text_append(line, sizeof line, "|%s",
                        pick(&seed, grammars[which].options, COUNT_OF(grammars->options)));
        text_append(line, sizeof line, "|%s",
                    has_script ? "/SECRET/job.dll"
                               : pick(&seed, grammars[which].endings, COUNT_OF(grammars->endings)));
        for (uint64_t left = random_below(&seed, 4); left > 0; left--)
            text_append(line, sizeof line, "|%s", pick(&seed, tails, COUNT_OF(tails)));
        name(*state, command, line, "", program);
        bool is_script = has_script && strcmp(program, "job.dll") == 0;
        if (!is_script && strcmp(program, command) != 0)
            fail_msg("%s is %s", line, program);
        named += is_script;
    }
    assert_in_range(named, 5000, 10000);
}

/* Under the sanitizers, this also finds reads beyond the arguments. */
static void any_bytes_give_a_name_without_a_folder(void **state)
{
    static const char *const starts[] = {"python3", "perl", "busybox", "-bash", ""};
    uint64_t seed = 0x6279746573;
    for (int round = 0; round < 20000; round++) {
        const char *start = starts[random_below(&seed, COUNT_OF(starts))];
        size_t size = strlen(start) + 1 + random_below(&seed, round % 100 ? 12 : 600);
        char *bytes = test_malloc(size);
        char program[PROGRAM_SIZE];
        for (char *at = stpcpy(bytes, start) + 1; at < bytes + size; at++)
            *at = "uuu-+=/.: m\xff"[random_below(&seed, round % 100 ? 13 : 4)];
        struct program_clues clues = {"python3", {bytes + !*start, bytes + size}, "", ""};
        program_rules_apply(*state, &clues, program);
        assert_true(*program && !strchr(program, '/'));
        test_free(bytes);
    }
}

static void an_argument_that_was_cut_is_no_script(void **state)
{
    static const char arguments[] = "java\0-cp\0a.jar\0com.shop.Ma";
    char program[PROGRAM_SIZE];
    struct program_clues clues = {"java", {arguments, arguments + sizeof arguments - 1}, "", ""};
    program_rules_apply(*state, &clues, program);
    assert_string_equal(program, "java");
}

/* On bpf, a name can come from a slice that ended before the process's next exec. */
static void a_process_that_has_another_command_by_now_gives_no_name(void **state)
{
    struct name_lookup *names = name_lookup_new("/proc", *state);
    static const char *const commands[] = {"test_program", "test_programs"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        struct entity *process = entity_new_process(&(struct entity){
            .pid = getpid(), .name = commands[i], .cmdline = "", .user = "", .cgroup = ""});
        name_lookup_request(names, process, NULL, true);
        name_lookup_fill_in(names, NULL, MINUTE);
        const char *program = name_lookup_program(names, process);
        assert_string_equal(program ? program : "unknown", i ? "test_programs" : "unknown");
        entity_release(process);
    }
    name_lookup_free(names);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_command_line_has_its_name),
        cmocka_unit_test(a_command_is_cut_like_a_title_if_the_command_line_is_unknown),
        cmocka_unit_test(no_other_argument_becomes_a_name),
        cmocka_unit_test(any_bytes_give_a_name_without_a_folder),
        cmocka_unit_test(a_process_that_has_another_command_by_now_gives_no_name),
        cmocka_unit_test(an_argument_that_was_cut_is_no_script)};
    return cmocka_run_group_tests(tests, load_rules, free_rules);
}
