#include "ptx/inlining.h"

#include "base/cursor.h"
#include "ptx/scan.h"

#include <dwarf.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { UNIT_HEADER_BYTES = 11, MAX_ABBREVIATIONS = 1 << 16 };

// A section as bytes. Where it named a label, it holds the offset of that name in its text.
struct section {
    VECTOR(uint8_t) bytes;
};

struct entry {
    uint64_t tag, low, high, origin, file, line, column;
    const char *name;
};

// The instructions that one inlined call became.
struct span {
    uint32_t first, end;
    const struct entry *call;
};

struct spans {
    VECTOR(struct span) all;
};

// Built for a unit's first finding, and kept.
struct ptx_inlining {
    struct section info, abbrev;
    VECTOR(size_t) abbreviations; // by code: its position in `abbrev`
    VECTOR(struct entry) calls;   // outer calls come before the ones inside them
    struct map spans_by_function;
};

static void assemble(const char *text, struct section *section)
{
    struct error error;
    struct scanner scanner = scan_start(text, &error);
    unsigned bytes = 0;
    while (scan_until(&scanner, "}")) {
        struct token token = scan_take(&scanner);
        enum ptx_type type =
            token.kind == TOKEN_DIRECTIVE ? ptx_type_named(token.text + 1, token.length - 1) : 0;
        if (type) {
            bytes = ptx_type_bytes(type);
        } else if (token.text[0] == '+' || token.text[0] == '-') {
            scan_take(&scanner);
        } else if (token.kind != TOKEN_MARK && !scan_sees(&scanner, ":")) {
            uint64_t value =
                token.kind == TOKEN_NUMBER ? strtoull(token.text, NULL, 0) : (uint64_t)(token.text - text);
            for (unsigned i = 0; i < bytes; i++, value >>= 8)
                VECTOR_PUSH(&section->bytes, value & 0xff);
        }
    }
}

static struct cursor cursor_at(const struct section *section, size_t position)
{
    struct cursor cursor = cursor_over(section->bytes.items, section->bytes.count);
    cursor_seek(&cursor, position);
    return cursor;
}

static void index_abbreviations(struct ptx_inlining *inlining)
{
    struct cursor cursor = cursor_at(&inlining->abbrev, 0);
    for (uint64_t code; (code = cursor_uleb128(&cursor)) && code < MAX_ABBREVIATIONS;) {
        while (inlining->abbreviations.count <= code)
            VECTOR_PUSH(&inlining->abbreviations, SIZE_MAX);
        inlining->abbreviations.items[code] = cursor.position;
        cursor_uleb128(&cursor);
        cursor_take(&cursor, 1);
        while (cursor_uleb128(&cursor)) // an attribute, then its form
            cursor_uleb128(&cursor);
        cursor_uleb128(&cursor);
    }
}

static uint64_t read_value(struct cursor *info, uint64_t form, const char **string)
{
    switch (form) {
    case DW_FORM_flag_present:
        return 1;
    case DW_FORM_data1:
    case DW_FORM_flag:
    case DW_FORM_ref1:
        return cursor_unsigned(info, 1);
    case DW_FORM_data2:
    case DW_FORM_ref2:
        return cursor_unsigned(info, 2);
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_strp:
    case DW_FORM_sec_offset:
        return cursor_unsigned(info, 4);
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_addr:
    case DW_FORM_ref_addr:
        return cursor_unsigned(info, 8);
    case DW_FORM_udata:
    case DW_FORM_sdata:
    case DW_FORM_ref_udata:
        return cursor_uleb128(info);
    case DW_FORM_string:
        *string = cursor_string(info);
        return 0;
    case DW_FORM_block1:
        return !cursor_take(info, cursor_unsigned(info, 1));
    case DW_FORM_block2:
        return !cursor_take(info, cursor_unsigned(info, 2));
    case DW_FORM_block4:
        return !cursor_take(info, cursor_unsigned(info, 4));
    case DW_FORM_block:
    case DW_FORM_exprloc:
        return !cursor_take(info, cursor_uleb128(info));
    default:
        info->failed = true;
        return 0;
    }
}

static struct entry read_entry(const struct ptx_inlining *inlining, struct cursor *info)
{
    struct entry entry = {0};
    uint64_t code = cursor_uleb128(info);
    info->failed |= code >= inlining->abbreviations.count;
    if (!code || info->failed)
        return entry;
    struct cursor abbrev = cursor_at(&inlining->abbrev, inlining->abbreviations.items[code]);
    entry.tag = cursor_uleb128(&abbrev);
    cursor_take(&abbrev, 1);
    for (uint64_t attribute; (attribute = cursor_uleb128(&abbrev));) {
        const char *string = NULL;
        uint64_t value = read_value(info, cursor_uleb128(&abbrev), &string);
        switch (attribute) {
        case DW_AT_low_pc:
            entry.low = value;
            break;
        case DW_AT_high_pc:
            entry.high = value;
            break;
        case DW_AT_abstract_origin:
        case DW_AT_specification:
            entry.origin = value;
            break;
        case DW_AT_call_file:
            entry.file = value;
            break;
        case DW_AT_call_line:
            entry.line = value;
            break;
        case DW_AT_call_column:
            entry.column = value;
            break;
        case DW_AT_linkage_name:
        case DW_AT_MIPS_linkage_name:
            entry.name = string;
            break;
        default:
            break;
        }
    }
    return entry;
}

static const char *callee_name(const struct ptx_inlining *inlining, struct entry entry)
{
    for (int hops = 0; hops < 4 && !entry.name && entry.origin; hops++) {
        struct cursor info = cursor_at(&inlining->info, entry.origin);
        entry = read_entry(inlining, &info);
    }
    return entry.name;
}

static struct ptx_inlining *read_unit(const struct ptx_unit *unit)
{
    struct ptx_inlining *inlining = alloc_zeroed(1, sizeof *inlining);
    assemble(unit->debug_info, &inlining->info);
    assemble(unit->debug_abbrev, &inlining->abbrev);
    index_abbreviations(inlining);
    for (struct cursor info = cursor_at(&inlining->info, UNIT_HEADER_BYTES); cursor_has_more(&info);) {
        struct entry entry = read_entry(inlining, &info);
        if (entry.tag == DW_TAG_inlined_subroutine)
            VECTOR_PUSH(&inlining->calls, entry);
    }
    return inlining;
}

// The label whose name stands at that offset in the section's text, if this function has it.
static const struct ptx_label *label_at(const struct map *labels, const char *text, size_t length,
                                        uint64_t offset)
{
    return offset < length ? map_get(labels, text + offset, strcspn(text + offset, " \t\r\n,+-")) : NULL;
}

static struct spans *find_spans(const struct ptx_function *function)
{
    const struct ptx_unit *unit = function->unit;
    struct map labels = {0};
    for (size_t i = 0; i < function->labels.count; i++) {
        struct ptx_label *label = &function->labels.items[i];
        map_put(&labels, label->name, strlen(label->name), label);
    }
    struct spans *spans = alloc_zeroed(1, sizeof *spans);
    size_t length = strlen(unit->debug_info);
    for (size_t i = 0; i < unit->inlining->calls.count; i++) {
        const struct entry *call = &unit->inlining->calls.items[i];
        const struct ptx_label *low = label_at(&labels, unit->debug_info, length, call->low);
        const struct ptx_label *high = label_at(&labels, unit->debug_info, length, call->high);
        if (low && high)
            VECTOR_PUSH(&spans->all, (struct span){low->instruction, high->instruction, call});
    }
    map_release(&labels, NULL);
    return spans;
}

static const struct spans *spans_of(const struct ptx_function *function)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct ptx_unit *unit = function->unit;
    pthread_mutex_lock(&lock);
    if (!unit->inlining)
        unit->inlining = read_unit(unit);
    struct spans *spans = map_get(&unit->inlining->spans_by_function, &function, sizeof function);
    if (!spans)
        map_put(&unit->inlining->spans_by_function, &function, sizeof function, spans = find_spans(function));
    pthread_mutex_unlock(&lock);
    return spans;
}

size_t inlining_find(struct ptx_place place, struct inlined_call *calls, size_t capacity)
{
    const struct ptx_unit *unit = place.function->unit;
    if (!unit->debug_info || !unit->debug_abbrev)
        return 0;
    const struct spans *spans = spans_of(place.function);
    size_t count = 0;
    for (size_t i = 0; i < spans->all.count && count < capacity; i++) {
        const struct span *span = &spans->all.items[i];
        const struct entry *call = span->call;
        if (span->first <= place.instruction && place.instruction < span->end)
            calls[count++] =
                (struct inlined_call){callee_name(unit->inlining, *call),
                                      call->file < unit->files.count ? unit->files.items[call->file] : NULL,
                                      call->line, call->column};
    }
    return count;
}

static void destroy_spans(void *value)
{
    struct spans *spans = value;
    free(spans->all.items);
    free(spans);
}

void inlining_destroy(struct ptx_inlining *inlining)
{
    if (!inlining)
        return;
    free(inlining->info.bytes.items);
    free(inlining->abbrev.bytes.items);
    free(inlining->abbreviations.items);
    free(inlining->calls.items);
    map_release(&inlining->spans_by_function, destroy_spans);
    free(inlining);
}
