/* The page, in a real browser. */
#include "serve/browser.h"

#include <signal.h>
#include <unistd.h>

#define TILES "[...document.querySelectorAll('.tile')]"
#define VISIBLE TILES ".filter(tile => tile.offsetWidth > 0)"
#define MOVING_GREY LITERAL("YUV4MPEG2 W1 H1 F10:1 Cmono\nFRAME\naFRAME\nz")

/* Waits until so many tiles are visible, and each has shown three different pictures. */
static void await_moving_pictures(int count, int width)
{
    assert_true(page_says("window.seen = []; true"));
    await_page(text_of("{ const shown = " VISIBLE ".map(tile => tile.querySelector('canvas'));"
                       "shown.forEach((canvas, i) => canvas.width === %d && !(seen[i]?.size > 2) &&"
                       "  (seen[i] ||= new Set()).add(canvas.toDataURL()));"
                       "shown.length === %d && shown.every((_, i) => seen[i]?.size > 2) }",
                       width, count));
}

static void eight_pictures_move_and_a_name_stays_text(void **state)
{
    (void)state;
    succeeded(shell("pixlane run test: --size 160x90 --frames 20 -o 'y4m:<b>\"x\"'"));
    write_file("token", LITERAL("sesame"));
    start_serving("$(yes test: | head -n 7) '<b>\"x\"' --size 160x90 --token-file token");
    visit("/?token=sesame");
    await_moving_pictures(8, 160);
    assert_true(page_says(TILES "[7].querySelector('.name').textContent === '<b>\"x\"'"));
    assert_true(page_says("document.querySelector('b') === null"));
    await_page(TILES
               ".every(tile => /160×90 · [\\d.]+ fps · [\\d.]+ ms · \\d+ drops? · upload: \\w+/"
               ".test(tile.innerText.replace(/\\s/g, ' ')))");
    assert_true(page_says("fetch(" TILES "[7].querySelector('.snapshot').href)"
                          ".then(reply => reply.blob()).then(createImageBitmap)"
                          ".then(picture => picture.width === 160)"));

    assert_true(page_says("window.before = " TILES "[2].offsetWidth;" TILES
                          "[2].querySelector('.picture').click();" TILES
                          "[2].offsetWidth > 2 * before"));
    await_moving_pictures(1, 160);
    assert_true(page_says("document.dispatchEvent(new KeyboardEvent('keydown', {key: 'Escape'}))"));
    await_moving_pictures(8, 160);
    stop_serving(SIGTERM);
}

/* Each has its own width, so a picture in the wrong tile would show. */
static void all_of_32_streams_show(void **state)
{
    (void)state;
    start_serving("$(for i in $(seq 0 31); do echo --input-options size=$((64 + 2 * i))x36 test:; "
                  "done) --fps 10");
    visit("/");
    await_page("window.seen ||= [];" TILES ".map(tile => tile.querySelector('canvas'))"
               ".filter((canvas, i) => canvas.width === 64 + 2 * i &&"
               "  (seen[i] ||= new Set()).add(canvas.toDataURL()).size > 2).length === 32");
    stop_serving(SIGTERM);
}

static void the_page_recovers_from_a_lost_input_and_a_lost_server(void **state)
{
    (void)state;
    start_serving("'<i>late'");
    visit("/");
    await_page("/Offline\\n<i>late: cannot open it/.test(document.body.innerText)");
    write_file("<i>late", MOVING_GREY);
    await_page("document.querySelector('canvas').width === 1 && "
               "!document.body.innerText.includes('Offline')");
    stop_serving(SIGTERM);
    await_page("document.body.innerText.includes('The server does not answer')");
    serve_with("", server_port, "test: test: --size 64x36");
    await_moving_pictures(2, 64);
    await_page("document.getElementById('summary').textContent.startsWith('2 streams')");
    stop_serving(SIGTERM);
}

/* PIXLANE_SCREENSHOT names a file for the manual's picture. */
static void four_test_pictures_fit_the_window(void **state)
{
    (void)state;
    start_serving("test: test: test: test: --size 640x360");
    visit("/");
    await_moving_pictures(4, 640);
    assert_true(
        page_says(TILES ".every(tile => tile.getBoundingClientRect().bottom <= innerHeight)"));
    if (getenv("PIXLANE_SCREENSHOT")) {
        sleep(7);
        save_screenshot(getenv("PIXLANE_SCREENSHOT"));
    }
    stop_serving(SIGTERM);
}

int main(void)
{
    unsetenv("PIXLANE_TOKEN");
    const struct CMUnitTest tests[] = {
        SERVER_TEST(eight_pictures_move_and_a_name_stays_text),
        SERVER_TEST(all_of_32_streams_show),
        SERVER_TEST(the_page_recovers_from_a_lost_input_and_a_lost_server),
        SERVER_TEST(four_test_pictures_fit_the_window),
    };
    return cmocka_run_group_tests(tests, NULL, close_browser);
}
