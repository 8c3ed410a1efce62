// printf in device code. Its text is held until the host waits, as on hardware.
#include "cpu/access.h"
#include "cpu/builtins.h"
#include "cpu/scalar.h"

#include <stdio.h>
#include <stdlib.h>

// Hardware drops what does not fit its buffer; writing it early loses nothing.
enum { HELD_BYTES = 1 << 20, MAX_FIELD_WIDTH = 1 << 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VECTOR(char) held;

struct printer {
    struct warp *warp;
    const struct op *op;
    unsigned lane, argument_count;
    device_address next_argument;
    FILE *out;
};

static uint64_t take_argument(struct printer *printer, unsigned bytes)
{
    uint64_t value = 0;
    device_address address = round_up(printer->next_argument, bytes);
    const uint8_t *host =
        access_pointer(printer->warp, printer->op, printer->lane, ACCESS_READ, address, bytes);
    if (host)
        memcpy(&value, host, bytes);
    printer->next_argument = address + bytes;
    printer->argument_count++;
    return value;
}

// A width or precision.
static int take_count(struct printer *printer, const char **at)
{
    size_t length = **at == '*' ? 1 : strspn(*at, "0123456789");
    long count = **at == '*' ? (int)take_argument(printer, 4) : length ? strtol(*at, NULL, 10) : 0;
    *at += length;
    return labs(count) > MAX_FIELD_WIDTH ? MAX_FIELD_WIDTH : count;
}

// Prints the conversion that starts at the `%`, and returns what follows it.
static const char *print_conversion(struct printer *printer, const char *start)
{
    int flag_count = strspn(start + 1, "-+ #0");
    const char *at = start + 1 + flag_count;
    int width = take_count(printer, &at), precision = -1;
    if (*at == '.') {
        at++;
        precision = take_count(printer, &at);
    }
    const char *size = at;
    at += strspn(at, "hlzjt");
    bool is_long = at > size && *size != 'h', is_integer = *at && strchr("diouxX", *at);
    char format[32];
    snprintf(format, sizeof format, "%%%.*s*.*%.*s%c", flag_count < 8 ? flag_count : 8, start + 1,
             is_integer ? (int)min_u64(at - size, 2) : 0, size, *at);

    if (is_integer && is_long) {
        fprintf(printer->out, format, width, precision, (long long)take_argument(printer, 8));
    } else if (is_integer || *at == 'c') {
        fprintf(printer->out, format, width, precision, (int)take_argument(printer, 4));
    } else if (*at && strchr("eEfFgGaA", *at)) {
        fprintf(printer->out, format, width, precision, f64_value(take_argument(printer, 8)));
    } else if (*at == 'p') {
        fprintf(printer->out, format, width, precision, (void *)take_argument(printer, 8));
    } else if (*at == 's') {
        device_address address = take_argument(printer, 8);
        char *text = address ? builtin_read_string(printer->warp, printer->op, printer->lane, address,
                                                   precision < 0 ? SIZE_MAX : (size_t)precision)
                             : NULL;
        fprintf(printer->out, format, width, precision, text ? text : "(null)");
        free(text);
    } else {
        fwrite(start, 1, *at == '%' ? 1 : at - start + (*at != 0), printer->out);
    }
    return at + (*at != 0);
}

uint64_t builtin_printf(struct warp *warp, const struct op *op, unsigned lane, const uint64_t *arguments)
{
    char *text;
    size_t length;
    struct printer printer = {warp, op, lane, .next_argument = arguments[1]};
    if (!arguments[0] || !(printer.out = open_memstream(&text, &length)))
        return -1;
    char *format = builtin_read_string(warp, op, lane, arguments[0], SIZE_MAX);
    for (const char *at = format; *at;)
        if (*at == '%')
            at = print_conversion(&printer, at);
        else
            fputc(*at++, printer.out);
    fclose(printer.out);

    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < length; i++)
        VECTOR_PUSH(&held, text[i]);
    bool is_full = held.count > HELD_BYTES;
    pthread_mutex_unlock(&lock);
    if (is_full)
        engine_flush_output();
    free(format);
    free(text);
    return printer.argument_count;
}

void engine_flush_output(void)
{
    pthread_mutex_lock(&lock);
    if (held.count) {
        fwrite(held.items, 1, held.count, stdout);
        fflush(stdout);
    }
    held.count = 0;
    pthread_mutex_unlock(&lock);
}
