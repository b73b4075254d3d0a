/* Who made the CPU, as far as the meaning of its events depends on that. */
#pragma once

enum vendor {
    VENDOR_OTHER,
    VENDOR_INTEL,
    VENDOR_AMD_BEFORE_ZEN,
    VENDOR_AMD_FIRST_ZEN,
    VENDOR_AMD, /* Zen 2 and later */
};

enum vendor vendor_find(void);
