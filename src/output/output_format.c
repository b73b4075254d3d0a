#include "output/output_format.h"

/* FORMAT(x) both declares and lists output_format_x, so a format's file needs no header. */
/* clang-format off */
#define FORMATS \
    FORMAT(table) \
    FORMAT(csv) \
    FORMAT(json) \
    FORMAT(html) \
    FORMAT(folded) \
    FORMAT(pprof) \
    /* end */
/* clang-format on */

#define FORMAT(name) extern const struct output_format output_format_##name;
FORMATS
#undef FORMAT

const struct output_format *output_format_at(size_t index)
{
#define FORMAT(name) &output_format_##name,
    static const struct output_format *const formats[] = {FORMATS};
    return index < COUNT_OF(formats) ? formats[index] : NULL;
}

bool output_format_has_records(const struct output_format *format)
{
    return format->write || format->write_profile;
}

bool output_format_has_reports(const struct output_format *format)
{
    return format->page_writer != NULL;
}
