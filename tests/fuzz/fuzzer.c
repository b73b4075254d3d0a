/* The entry point for libFuzzer. The environment variable TARGET names the fuzz target. */
#include "targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    const char *name = getenv("TARGET");
    size_t index = 0;
    while (name && index < COUNT_OF(targets) && strcmp(targets[index].name, name) != 0)
        index++;
    REQUIRE(name && index < COUNT_OF(targets));
    run_target(&targets[index], bytes, length);
    return 0;
}
