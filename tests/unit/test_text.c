/* Messages are UTF-8, whatever they quote. */
#include "support/check.h"

#include "base/text.h"

#include <jansson.h>
#include <string.h>

static bool is_utf8(const char *text) {
    json_t *string = json_string(text);
    const bool valid = string != NULL;
    json_decref(string);
    return valid;
}

/* Against Jansson, on every four of the bytes at which UTF-8's rules change. */
static void only_what_is_broken_is_mended(void **state) {
    (void)state;
    static const char edges[] = "a\x80\x8F\x90\x9F\xA0\xBF\xC1\xC2\xDF\xE0\xED\xEF\xF0\xF4\xF5";
    for (unsigned k = 0; k < 1U << 16U; k++) {
        const char given[] = {edges[k % 16], edges[k / 16 % 16], edges[k / 256 % 16],
                              edges[k / 4096], 0};
        char mended[sizeof given];
        kg_mend_utf8(memcpy(mended, given, sizeof given));
        assert_true(is_utf8(mended));
        assert_int_equal(strcmp(mended, given) == 0, is_utf8(given));
    }
}

static void a_cut_quotation_leaves_whole_characters(void **state) {
    (void)state;
    krigo_context *context = krigo_context_new(NULL);
    kg_explain(context, KRIGO_INVALID_INPUT, NULL, "'%.5s' and '%s'", "亜鉛", "5\xB5");
    assert_string_equal(krigo_message(context), "'亜?' and '5?'");
    kg_note(context, "criterion", "'%.3s'", "éé");
    kg_note(context, "criterion", "'%.3s'", "éé");
    assert_string_equal(krigo_finding_at(context, 0).message, "'é?'");
    krigo_context_free(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_what_is_broken_is_mended),
                                       cmocka_unit_test(a_cut_quotation_leaves_whole_characters)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
