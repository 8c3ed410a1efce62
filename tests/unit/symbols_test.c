// The driver's symbols, their versions and their per-thread forms.
#include "api/driver/symbols.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void every_symbol_is_found_by_name(void **state)
{
    (void)state;
    for (enum symbol symbol = 0; symbol < SYMBOL_COUNT; symbol++)
        assert_int_equal(symbol_named(symbols[symbol].name), symbol);
    assert_int_equal(symbol_named("cuMem"), SYMBOL_COUNT);
}

static void a_version_selects_a_form(void **state)
{
    (void)state;
    assert_int_equal(symbol_for_version("cuMemAlloc", 12000), SYMBOL_cuMemAlloc_v2);
    assert_int_equal(symbol_for_version("cuCtxCreate", 11000), SYMBOL_cuCtxCreate_v2);
    assert_int_equal(symbol_for_version("cuCtxCreate", 13000), SYMBOL_cuCtxCreate_v4);
    assert_int_equal(symbol_for_version("cuCtxSynchronize", 12000), SYMBOL_cuCtxSynchronize);
    assert_int_equal(symbol_for_version("cuLinkCreate", 12000), SYMBOL_cuLinkCreate_v2);
    assert_int_equal(symbol_for_version("cuLaunchKernelEx", 11000), SYMBOL_COUNT);
}

static void forms_know_their_relatives_and_handles(void **state)
{
    (void)state;
    assert_int_equal(symbol_per_thread(SYMBOL_cuMemcpyHtoD_v2), SYMBOL_cuMemcpyHtoD_v2_ptds);
    assert_int_equal(symbol_plain(SYMBOL_cuLaunchKernel_ptsz), SYMBOL_cuLaunchKernel);
    assert_int_equal(symbol_per_thread(SYMBOL_cuInit), SYMBOL_cuInit);
    assert_string_equal(symbol_call_name(SYMBOL_cuMemcpyHtoD_v2_ptds), "cuMemcpyHtoD");
    assert_int_equal(symbols[SYMBOL_cuLaunchKernel].stream_parameters, 1 << 8);
    assert_int_equal(symbols[SYMBOL_cuStreamWaitEvent].event_parameters, 1 << 1);
    assert_int_equal(symbols[SYMBOL_cuStreamCreate].stream_parameters, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_symbol_is_found_by_name),
        cmocka_unit_test(a_version_selects_a_form),
        cmocka_unit_test(forms_know_their_relatives_and_handles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
