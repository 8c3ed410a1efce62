#include "ptx/scan.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_EXPRESSION_DEPTH = 64 };

// Not <ctype.h>, which follows the program's locale.
static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_name_character(char c)
{
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || is_digit(c) || c == '_' || c == '$';
}

static const char *skip_space(const char *at)
{
    for (;;) {
        if (*at == ' ' || (*at >= '\t' && *at <= '\r')) {
            at++;
        } else if (at[0] == '/' && at[1] == '/') {
            at = strchrnul(at, '\n');
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else {
            return at;
        }
    }
}

static struct token token_at(const char *start)
{
    const char *end = start + 1;
    enum token_kind kind = TOKEN_MARK;
    if (!*start)
        return (struct token){TOKEN_END, start, 0};
    if (is_digit(*start)) {
        kind = TOKEN_NUMBER;
        bool is_decimal = start[0] != '0' || !is_name_character(start[1]);
        while (is_name_character(*end) || *end == '.' ||
               (is_decimal && (end[-1] | 0x20) == 'e' && (*end == '-' || *end == '+')))
            end++;
    } else if (is_name_character(*start) || ((*start == '%' || *start == '.') && is_name_character(*end))) {
        kind = *start == '.' ? TOKEN_DIRECTIVE : TOKEN_WORD;
        for (;; end++)
            if (end[0] == ':' && end[1] == ':')
                end++;
            else if (!is_name_character(*end) && (*end != '.' || kind != TOKEN_WORD))
                break;
    } else if (*start == '"') {
        kind = TOKEN_STRING;
        while (*end && *end != '"')
            end += 1 + (end[0] == '\\' && end[1]);
        if (!*end++)
            return (struct token){TOKEN_MARK, start, 1};
    } else if ((*start == '<' || *start == '>') && *end == *start) {
        end++;
    }
    return (struct token){kind, start, end - start};
}

struct scanner scan_start(const char *source, struct error *error)
{
    return (struct scanner){.source = source, .token = token_at(skip_space(source)), .error = error};
}

void scan_fail(struct scanner *scanner, const char *format, ...)
{
    if (scanner->failed)
        return;
    char reason[sizeof scanner->error->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    size_t line = 1;
    for (const char *at = scanner->source; at < scanner->token.text; at++)
        line += *at == '\n';
    error_set(scanner->error, "line %zu of the PTX: %s", line, reason);
    scanner->failed = true;
    scanner->token = (struct token){TOKEN_END, "", 0};
}

static void fail_wanting(struct scanner *scanner, const char *wanted)
{
    if (scanner->token.kind == TOKEN_END)
        scan_fail(scanner, "expected %s, but the text ends", wanted);
    else
        scan_fail(scanner, "expected %s, not `%.*s`", wanted, (int)scanner->token.length,
                  scanner->token.text);
}

struct token scan_take(struct scanner *scanner)
{
    struct token token = scanner->token;
    scanner->token = token_at(skip_space(token.text + token.length));
    return token;
}

struct token scan_take_kind(struct scanner *scanner, enum token_kind kind, const char *wanted)
{
    if (scanner->token.kind != kind)
        fail_wanting(scanner, wanted);
    return scan_take(scanner);
}

bool scan_sees(const struct scanner *scanner, const char *text)
{
    const struct token *token = &scanner->token;
    return token->text[0] == text[0] && !strncmp(token->text, text, token->length) && !text[token->length];
}

bool scan_accept(struct scanner *scanner, const char *text)
{
    bool sees = scan_sees(scanner, text);
    if (sees)
        scan_take(scanner);
    return sees;
}

void scan_expect(struct scanner *scanner, const char *text)
{
    if (scan_accept(scanner, text))
        return;
    char quoted[32];
    snprintf(quoted, sizeof quoted, "`%s`", text);
    fail_wanting(scanner, quoted);
}

bool scan_until(struct scanner *scanner, const char *text)
{
    if (scanner->token.kind != TOKEN_END && !scan_sees(scanner, text))
        return true;
    scan_expect(scanner, text);
    return false;
}

void scan_skip_braces(struct scanner *scanner)
{
    scan_expect(scanner, "{");
    for (size_t depth = 1; depth && !scanner->failed;) {
        // Debug sections are most of a -G build, so jump to what can matter.
        scanner->token = token_at(skip_space(scanner->token.text + strcspn(scanner->token.text, "{}/\"")));
        if (!scan_until(scanner, "}"))
            depth--;
        else
            depth += scan_take(scanner).text[0] == '{';
    }
}

static uint64_t scan_expression(struct scanner *scanner, int least_precedence, int depth);

static uint64_t scan_term(struct scanner *scanner, int depth)
{
    if (depth > MAX_EXPRESSION_DEPTH)
        scan_fail(scanner, "an expression nests more than %d deep", MAX_EXPRESSION_DEPTH);
    if (scan_accept(scanner, "-"))
        return -scan_term(scanner, depth + 1);
    if (scan_accept(scanner, "+"))
        return scan_term(scanner, depth + 1);
    if (scan_accept(scanner, "~"))
        return ~scan_term(scanner, depth + 1);
    if (scan_accept(scanner, "WARP_SZ"))
        return 32;
    if (scan_accept(scanner, "(")) {
        uint64_t value = scan_expression(scanner, 1, depth + 1);
        scan_expect(scanner, ")");
        return value;
    }
    struct token token = scan_take_kind(scanner, TOKEN_NUMBER, "a number");
    bool is_binary = token.length > 2 && (token.text[1] | 0x20) == 'b';
    char *end;
    uint64_t value = is_binary ? strtoull(token.text + 2, &end, 2) : strtoull(token.text, &end, 0);
    if (end + (*end == 'U') != token.text + token.length)
        scan_fail(scanner, "`%.*s` is not an integer", (int)token.length, token.text);
    return value;
}

static int precedence_of(const struct token *token)
{
    static const char *const operators[] = {"|", "^", "&", "<>", "+-", "*/%"};
    bool is_comparison = token->length == 1 && strchr("<>", token->text[0]);
    for (size_t i = 0; token->kind == TOKEN_MARK && !is_comparison && i < COUNT_OF(operators); i++)
        if (strchr(operators[i], token->text[0]))
            return i + 1;
    return 0;
}

static uint64_t apply(char sign, uint64_t a, uint64_t b)
{
    switch (sign) {
    case '|':
        return a | b;
    case '^':
        return a ^ b;
    case '&':
        return a & b;
    case '<':
        return a << (b & 63);
    case '>':
        return (int64_t)a >> (b & 63);
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return b == UINT64_MAX ? -a : b ? (uint64_t)((int64_t)a / (int64_t)b) : 0;
    default:
        return b ? a % b : 0;
    }
}

static uint64_t scan_expression(struct scanner *scanner, int least_precedence, int depth)
{
    uint64_t value = scan_term(scanner, depth);
    for (int precedence; (precedence = precedence_of(&scanner->token)) >= least_precedence;) {
        char sign = scan_take(scanner).text[0];
        value = apply(sign, value, scan_expression(scanner, precedence + 1, depth + 1));
    }
    return value;
}

int64_t scan_integer(struct scanner *scanner)
{
    return scan_expression(scanner, 1, 0);
}

unsigned scan_float(struct scanner *scanner, uint64_t *bits)
{
    struct scanner after = *scanner;
    bool is_negative = scan_accept(&after, "-");
    if (after.token.kind != TOKEN_NUMBER)
        return 0;
    struct token token = scan_take(&after);
    char radix = token.text[0] == '0' && token.length > 2 ? token.text[1] | 0x20 : 0;
    unsigned bytes = radix == 'f' ? 4 : 8;
    if (radix == 'f' || radix == 'd') {
        *bits = strtoull(token.text + 2, NULL, 16);
    } else if (radix != 'x' && strspn(token.text, "0123456789U") < token.length && radix != 'b') {
        locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
        double value = strtod_l(token.text, NULL, plain);
        freelocale(plain);
        memcpy(bits, &value, sizeof value);
    } else {
        return 0;
    }
    *bits ^= (uint64_t)is_negative << (8 * bytes - 1);
    *scanner = after;
    return bytes;
}
