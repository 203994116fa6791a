#include "base/text.h"

#include "support/check.h"

TEST(a_label_keeps_all_but_the_secrets_of_an_address)
{
    static const char *const cases[][2] = {
        {"-", "standard input"},
        {"me:key=1@a.png", "me:key=1@a.png"},
        {"rtsp://camera/a@b", "rtsp://camera/a@b"},
        {"rtsp://me:123#a/b?c@camera/a", "rtsp://me:***@camera/a"},
        {"rtsp://me@camera:554", "rtsp://me@camera:554"},
        {"rtsp://me:p@ss:word@camera:554/a", "rtsp://me:***@camera:554/a"},
        {"http://camera/a?channel=1&PWD=a/b=&x=2", "http://camera/a?channel=1&PWD=***&x=2"},
        {"rtsp://camera/user=me&password=a&stream=0",
         "rtsp://camera/user=me&password=***&stream=0"},
        {"http://me:a@camera?access_token=b", "http://me:***@camera?access_token=***"},
        {"http://", "http://"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char label[64];
        pxl_label_input(cases[i][0], label, sizeof label);
        assert_string_equal(label, cases[i][1]);
        pxl_label_input(cases[i][0], label, 4);
        assert_int_equal(strlen(label), 3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_label_keeps_all_but_the_secrets_of_an_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
