/*
 * The messages between pmctop and pmctop-unwinder, the process that unwinds stacks and names their
 * functions. Both come from one build and run on one machine, so numbers are in its byte order.
 *
 * The unwinder parses files that belong to anyone, so it has no privilege, and pmctop trusts none
 * of its replies. It keeps only what it can be told again, so pmctop can replace it at any time.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define UNWINDER_PROGRAM "pmctop-unwinder"

/* The descriptors that the unwinder starts with. */
enum {
    UNWINDER_STREAM_FD = 3, /* a stream socket for requests and replies; at its end, exit */
    UNWINDER_FILES_FD,      /* a packet socket for each struct file_request and its answer */
    UNWINDER_STATUS_FD,     /* shared memory that holds a struct unwinder_status */
};

enum {
    UNWIND_STACK_BYTES_MAX = 61440, /* of the copy of a stack; a whole record has at most 64 KiB */
    UNWIND_DEPTH_MAX = 512,         /* frames in a reply */
    UNWIND_MAPPINGS_MAX = 65536,    /* in an address space */
    UNWIND_NAME_MAX = 1024,         /* bytes in a name, without its zero; longer names are cut */
    UNWIND_NAMES_MAX = 1 << 20,     /* names in a file */
    BUILD_ID_MAX = 64,
};

/* The sample_regs_user of a sampling event. A sample has one value for each bit, lowest first. */
#if defined __x86_64__
/* ax, bx, cx, dx, si, di, bp, sp, ip, and r8 to r15 */
#define UNWIND_REGISTER_MASK UINT64_C(0xff01ff)
enum { UNWIND_REGISTERS = 17, UNWIND_REGISTER_IP = 8 };
#elif defined __aarch64__
/* x0 to x30, sp and pc */
#define UNWIND_REGISTER_MASK UINT64_C(0x1ffffffff)
enum { UNWIND_REGISTERS = 33, UNWIND_REGISTER_IP = 32 };
#else
/* Other machines get the sampled function without its callers. */
#define UNWIND_REGISTER_MASK UINT64_C(0)
enum { UNWIND_REGISTERS = 1, UNWIND_REGISTER_IP = 0 };
#endif

/* pmctop gives each ELF file and each JIT map a number, and never uses a number again. */
enum {
    FILE_NONE,  /* memory that has no file */
    FILE_VDSO,  /* the unwinder has the same one, in its own memory */
    FILE_FIRST, /* the lowest number of a real file */
};

enum message_kind {
    REQUEST_ADDRESS_SPACE, /* struct address_space_request */
    REQUEST_SAMPLE,        /* struct sample_request */
    REQUEST_FORGET_SPACE,  /* struct forget_request */
    REQUEST_FORGET_FILE,   /* struct forget_request */
    REPLY_NAME,            /* struct name_reply */
    REPLY_STACK,           /* struct stack_reply */
};

/* Each message on the stream starts with this. */
struct message_header {
    uint32_t kind;
    uint32_t size; /* of the whole message, padded with zeros to a multiple of 8 */
};

/* Executable memory. */
struct code_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset; /* in the file */
    uint32_t file;
    uint32_t padding;
};

/* Describes the code of a process, in place of any earlier description with the same `space`. */
struct address_space_request {
    struct message_header header;
    uint32_t space;
    uint32_t jit_map;               /* the file perf-PID.map, which may come to exist only later */
    struct code_mapping mappings[]; /* sorted, and without overlaps */
};

/* Each sample gets one stack_reply, in the order of the requests. */
struct sample_request {
    struct message_header header;
    uint32_t space;
    uint32_t stack_size;
    uint32_t has_registers; /* 0 for a 32-bit process, say: only UNWIND_REGISTER_IP is set */
    uint32_t wants_line;    /* 0 if the sample was taken in the kernel */
    uint64_t registers[UNWIND_REGISTERS];
    unsigned char stack[]; /* from the stack pointer upwards */
};

/* No later request or reply refers to this address space, or this file. */
struct forget_request {
    struct message_header header;
    uint32_t number;
    uint32_t padding;
};

/*
 * Adds the name of a function or of a source file to a file's names, which are numbered from 1. It
 * comes before the first stack_reply that uses the name.
 */
struct name_reply {
    struct message_header header;
    uint32_t file;
    uint32_t padding;
    uint64_t address; /* for a function without a name: its start, as objdump shows it */
    char text[];      /* ends in a zero; empty for a function without a name */
};

struct named_frame {
    uint32_t file; /* for JIT code, the address space's jit_map */
    uint32_t name; /* 0 if nothing is known of the code, which may then have FILE_NONE too */
};

struct stack_reply {
    struct message_header header;
    uint32_t is_whole; /* the last frame is the thread's first function */
    uint32_t source;   /* the name of the first frame's source file, in that frame's file; or 0 */
    uint32_t line;
    uint32_t padding;
    struct named_frame frames[]; /* at least one, the innermost first */
};

/*
 * The unwinder cannot open files, and asks for each when it first needs it. The answer is a packet
 * of one byte, with a descriptor if pmctop has the file.
 */
struct file_request {
    uint32_t file;
    uint32_t kind; /* enum file_request_kind */
    uint32_t build_id_size;
    unsigned char build_id[BUILD_ID_MAX];
    char debug_link[256]; /* the name in .gnu_debuglink */
};

enum file_request_kind {
    FILE_REQUEST_ITSELF,
    FILE_REQUEST_BUILD_ID,   /* its debug file, by build_id */
    FILE_REQUEST_DEBUG_LINK, /* its debug file, by debug_link */
};

/* If the unwinder crashes or hangs, this tells pmctop which file to withhold from the next one. */
struct unwinder_status {
    _Atomic uint32_t file; /* that it is reading, or FILE_NONE */
};
