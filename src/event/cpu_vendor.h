/* Identifies the CPU's vendor and generation, where the meaning of an event depends on them. */
#pragma once

enum cpu_vendor {
    VENDOR_OTHER,
    VENDOR_INTEL,
    VENDOR_AMD_BEFORE_ZEN,
    VENDOR_AMD_FIRST_ZEN,
    VENDOR_AMD, /* Zen 2 and later */
};

enum cpu_vendor cpu_vendor_find(void);
