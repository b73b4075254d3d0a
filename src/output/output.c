#include "output/output.h"

const struct output_format *output_format_at(size_t index)
{
    static const struct output_format formats[] = {
        {"table", MEDIUM_TABLE, table_write},
        {"csv", MEDIUM_DATA, csv_write},
        {"json", MEDIUM_DATA, json_write},
    };
    return index < COUNT_OF(formats) ? &formats[index] : NULL;
}

bool output_format_has_records(const struct output_format *format)
{
    return format->write != NULL;
}

bool output_format_has_reports(const struct output_format *format)
{
    return format->write != csv_write;
}
