#include "report/symbolize.h"

#include "base/alloc.h"
#include "report/names.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>

struct binary {
    Dwfl *session;
    Dwfl_Module *module; // NULL when the file cannot be read
};

static Dwfl_Module *open_binary(struct symbolizer *symbolizer, const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    struct binary *binary = map_get(&symbolizer->binaries, path, strlen(path));
    if (binary)
        return binary->module;
    // A report must not wait for the network. The program has its own copy of the environment by now.
    unsetenv("DEBUGINFOD_URLS");
    binary = alloc_zeroed(1, sizeof *binary);
    binary->session = dwfl_begin(&callbacks);
    binary->module = dwfl_report_elf(binary->session, path, path, -1, 0, true);
    dwfl_report_end(binary->session, NULL, NULL);
    map_put(&symbolizer->binaries, path, strlen(path), binary);
    return binary->module;
}

static void close_binary(void *binary)
{
    dwfl_end(((struct binary *)binary)->session);
    free(binary);
}

void symbolize_release(struct symbolizer *symbolizer)
{
    map_release(&symbolizer->binaries, close_binary);
}

static const char *string_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static uint32_t number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &value);
    return value;
}

static const char *full_path(struct arena *arena, Dwarf_Die *unit, const char *file)
{
    const char *folder = string_of(unit, DW_AT_comp_dir);
    return file && *file != '/' && folder ? arena_format(arena, "%s/%s", folder, file) : file;
}

static void name_frame(struct arena *arena, struct frame *frame, const char *symbol)
{
    frame->signature = names_demangle(arena, symbol);
    frame->function = names_shorten(arena, frame->signature);
}

// Clang writes no address index, so each unit is asked in turn.
static Dwarf_Die *find_unit(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias)
{
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) > 0)
            return unit;
    return NULL;
}

// Fills in the line of frames[0], then adds a frame for each call that was inlined around it.
static size_t read_lines(struct arena *arena, Dwarf_Die *unit, uint64_t address, struct frame *frames)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    Dwarf_Files *files;
    int line = 0;
    if (!row || dwarf_lineno(row, &line) || !line || dwarf_getsrcfiles(unit, &files, NULL))
        return 1;
    // Host columns count in nvcc's rewritten source, so they are left out.
    frames[0].file = full_path(arena, unit, dwarf_linesrc(row, NULL, NULL));
    frames[0].line = line;

    // The first call finds the innermost scope; only the second gives the calls that really surround it.
    Dwarf_Die *innermost = NULL, *scopes = NULL;
    int scope_count =
        dwarf_getscopes(unit, address, &innermost) > 0 ? dwarf_getscopes_die(innermost, &scopes) : 0;
    size_t count = 1;
    for (int i = 0; i < scope_count && count < MAX_INLINED_FRAMES; i++) {
        Dwarf_Die *scope = &scopes[i];
        if (dwarf_tag(scope) != DW_TAG_inlined_subroutine)
            continue;
        struct frame *callee = &frames[count - 1], *caller = &frames[count++];
        *caller = *callee;
        caller->file =
            full_path(arena, unit, dwarf_filesrc(files, number_of(scope, DW_AT_call_file), NULL, NULL));
        caller->line = number_of(scope, DW_AT_call_line);
        const char *symbol = string_of(scope, DW_AT_linkage_name);
        name_frame(arena, callee, symbol ? symbol : string_of(scope, DW_AT_name));
    }
    free(innermost);
    free(scopes);
    return count;
}

size_t symbolize_address(struct symbolizer *symbolizer, struct arena *arena, struct host_frame address,
                         bool wants_lines, struct frame frames[MAX_INLINED_FRAMES])
{
    frames[0] = (struct frame){.binary = address.file, .address = address.address};
    Dwfl_Module *module = address.file ? open_binary(symbolizer, address.file) : NULL;
    if (!module)
        return 1;
    GElf_Off offset;
    GElf_Sym symbol;
    const char *name = dwfl_module_addrinfo(module, address.address, &offset, &symbol, NULL, NULL, NULL);
    if (name && offset < symbol.st_size)
        name_frame(arena, &frames[0], name);
    Dwarf_Addr bias;
    Dwarf_Die *unit = wants_lines ? find_unit(module, address.address, &bias) : NULL;
    return unit ? read_lines(arena, unit, address.address - bias, frames) : 1;
}
