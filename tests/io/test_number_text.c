/* Numbers in tables, against the C library's. */
#include "io/scratch.h"

#include "io/table/number_text.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

static const char *spelt(double value)
{
    static char text[PXL_NUMBER_TEXT_SIZE];
    text[pxl_spell_double(value, text)] = '\0';
    return text;
}

static void plain_numbers_look_plain(void **state)
{
    (void)state;
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0, "0"},
                 {-0.0, "-0"},
                 {12, "12"},
                 {-0.1, "-0.1"},
                 {0.000012, "0.000012"},
                 {1 / 3.0, "0.3333333333333333"},
                 {1234.5, "1234.5"},
                 {0x1p52 - 0.5, "4503599627370495.5"},
                 {1.5e-12, "1.5e-12"},
                 {-1e300, "-1e+300"},
                 {DBL_MAX, "1.7976931348623157e+308"}};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(spelt(cases[i].value), cases[i].text);
    char text[PXL_NUMBER_TEXT_SIZE] = "";
    pxl_spell_integer(INT64_MIN, text);
    assert_string_equal(text, "-9223372036854775808");
}

static void check_round_trip(double value)
{
    const char *text = spelt(value);
    if (strtod(text, NULL) != value)
        fail_msg("%a became %s", value, text);
    if (!strchr(text, '.') || strchr(text, 'e'))
        return;
    const char *digits = text + strspn(text, "-0.");
    const int count = (int)strlen(digits) - (strchr(digits, '.') != NULL);
    char shorter[400];
    snprintf(shorter, sizeof shorter, "%.*g", count - 1, value);
    if (count > 1 && strtod(shorter, NULL) == value)
        fail_msg("%s could be %s", text, shorter);
}

static void every_double_reads_back_and_has_no_digit_to_spare(void **state)
{
    (void)state;
    for (int exponent = -1074; exponent < 1024; exponent++) {
        const double power = ldexp(1, exponent);
        check_round_trip(power);
        check_round_trip(nextafter(power, 0));
        check_round_trip(nextafter(power, INFINITY));
    }
    const pxl_bytes random = noise(200000 * sizeof(uint64_t), 1);
    for (size_t i = 0; i < random.size; i += sizeof(uint64_t)) {
        uint64_t bits;
        memcpy(&bits, random.data + i, sizeof bits);
        check_round_trip(ldexp((double)(bits >> 11), (int)(bits % 100) - 90));
        check_round_trip((double)(bits >> 40) / pow(10, (double)(bits % 16)));
    }
}

static void a_decimal_comma_changes_nothing(void **state)
{
    (void)state;
    write_file("comma.txt", bytes_of("LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"\"\n"
                                     "grouping -1\nEND LC_NUMERIC\n"));
    write_file("letters", bytes_of("<code_set_name> ASCII\nCHARMAP\n<U002C> \\x2c\nEND CHARMAP\n"));
    (void)!system("localedef -c -f ./letters -i ./comma.txt ./comma >/dev/null 2>&1");
    char folder[4096];
    assert_non_null(getcwd(folder, sizeof folder));
    setenv("LOCPATH", folder, 1);
    if (!setlocale(LC_NUMERIC, "comma"))
        skip();
    const char *got = text_of("%.1f %s", 0.5, spelt(1.5e-12));
    setlocale(LC_NUMERIC, "C");
    assert_string_equal(got, "0,5 1.5e-12");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(plain_numbers_look_plain),
        SCRATCH_TEST(every_double_reads_back_and_has_no_digit_to_spare),
        SCRATCH_TEST(a_decimal_comma_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
