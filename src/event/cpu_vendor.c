#include "event/cpu_vendor.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

enum cpu_vendor cpu_vendor_find(void)
{
    enum { ZEN = 0x17, FIRST_ZEN_2 = 0x30 };
    unsigned words[4] = {0};
    if (!__builtin_cpu_is("amd"))
        return __builtin_cpu_is("intel") ? VENDOR_INTEL : VENDOR_OTHER;
    __cpuid(1, words[0], words[1], words[2], words[3]);
    unsigned family = (words[0] >> 8 & 0xf) + (words[0] >> 20 & 0xff);
    unsigned model = (words[0] >> 4 & 0xf) | (words[0] >> 12 & 0xf0);
    if (family < ZEN)
        return VENDOR_AMD_BEFORE_ZEN;
    return family == ZEN && model < FIRST_ZEN_2 ? VENDOR_AMD_FIRST_ZEN : VENDOR_AMD;
}

#else

enum cpu_vendor cpu_vendor_find(void)
{
    return VENDOR_OTHER;
}

#endif
