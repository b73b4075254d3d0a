/*
 * The text that identifies a model of CPU. On x86 it is VENDOR-FAMILY-MODEL-STEPPING, with the
 * family in decimal and the rest in hex. On Arm it is the MIDR register, such as 0x410fd4f0.
 */
#pragma once

#include "util/error.h"

enum { CPU_ID_SIZE = 48 };

enum cpu_vendor {
    VENDOR_OTHER,
    VENDOR_INTEL,
    VENDOR_AMD_BEFORE_ZEN,
    VENDOR_AMD_FIRST_ZEN,
    VENDOR_AMD, /* Zen 2 and later */
};

/* Reads the id of one of this machine's CPUs. It is empty on other architectures. */
bool cpu_id_read(char id[CPU_ID_SIZE], unsigned cpu, struct error *error);

/* Gives the usual spelling of an id that the user typed, in which the stepping is optional. */
bool cpu_id_parse(char id[CPU_ID_SIZE], const char *typed, struct error *error);

/* Whether one of a list of shell patterns matches the id, with or without its stepping. */
bool cpu_id_matches(const char *id, const char *patterns);

enum cpu_vendor cpu_id_vendor(const char *id);
