/* Tables through sinks. It has the code of tables compiled in, to make some that no step would. */
#include "io/frames.h"

#include "graph/survey.h"

#include <math.h>
#include <pthread.h>

#define THREADS 4
#define STREAMS 40

static pxl_table *table_of(uint64_t rows, const char *second_column, double first_value)
{
    pxl_table *table;
    int64_t *labels;
    double *values;
    assert_ok(pxl_table_create(rows, &table));
    assert_ok(pxl_table_add_integers(table, "label", &labels));
    assert_ok(pxl_table_add_doubles(table, second_column, &values));
    for (uint64_t i = 0; i < rows; i++) {
        labels[i] = (int64_t)i + 1;
        values[i] = first_value + (double)i;
    }
    return table;
}

/* Takes the table over. */
static pxl_status write_rows(pxl_sink *sink, pxl_table *table, uint64_t stream, uint64_t number)
{
    pxl_image *image;
    pxl_frame *frame;
    assert_ok(pxl_image_create(NULL, IMAGE(1, 1, PXL_FORMAT_GRAY8), &image));
    assert_ok(pxl_frame_create(
        &image, &(pxl_frame_info){sizeof(pxl_frame_info), stream, .number = number}, &frame));
    const pxl_status status = pxl_sink_write_table(sink, table, frame);
    pxl_frame_release(&frame);
    pxl_table_destroy(&table);
    return status;
}

static const char *finished(pxl_sink **sink, const char *path)
{
    assert_ok(pxl_sink_finish(*sink));
    pxl_sink_close(sink);
    return (const char *)read_file(path).data;
}

static const char *written_alone(const char *path, pxl_table *table)
{
    pxl_sink *sink;
    assert_ok(pxl_sink_open(path, NULL, &sink));
    assert_ok(pxl_sink_write_table(sink, table, NULL));
    pxl_table_destroy(&table);
    return finished(&sink, path);
}

static void one_table_has_only_its_own_columns(void **state)
{
    (void)state;
    assert_string_equal(written_alone("a.csv", table_of(2, "x", 0.5)), "label,x\n1,0.5\n2,1.5\n");
    assert_string_equal(written_alone("a.JSON", table_of(2, "x", 0.5)),
                        "[\n  {\"label\": 1, \"x\": 0.5},\n  {\"label\": 2, \"x\": 1.5}\n]\n");
    assert_string_equal(written_alone("a.csv", table_of(0, "x", 0)), "label,x\n");
    assert_string_equal(written_alone("a.json", table_of(0, "x", 0)), "[]\n");
    assert_string_equal(written_alone("a.csv", table_of(1, "x", NAN)), "label,x\n1,NaN\n");
    assert_string_equal(written_alone("a.csv", table_of(1, "x", -INFINITY)), "label,x\n1,-inf\n");
    assert_contains(written_alone("a.json", table_of(1, "x", INFINITY)), "\"x\": null}");
}

static void later_frames_add_columns_to_the_whole_file(void **state)
{
    (void)state;
    pxl_sink *sink;
    assert_ok(pxl_sink_open("a.csv", NULL, &sink));
    assert_ok(write_rows(sink, table_of(1, "x", 5), 0, 0));
    assert_ok(write_rows(sink, table_of(0, "x", 0), 0, 1));
    assert_ok(write_rows(sink, table_of(1, "frame", 6), 0, 2));
    assert_string_equal(finished(&sink, "a.csv"), "label,x,frame,source_frame\n1,5,,0\n1,,6,2\n");
}

static void tables_and_images_are_not_mixed_up(void **state)
{
    (void)state;
    pxl_sink *sink;
    assert_fails(copy_input("test:", SOURCE(.max_frames = 1), "a.csv", NULL), PXL_ERROR_ARGUMENT,
                 "'a.csv' holds a table");
    assert_ok(pxl_sink_open("a.pgm", NULL, &sink));
    assert_fails(write_rows(sink, table_of(1, "x", 5), 0, 0), PXL_ERROR_ARGUMENT,
                 "'a.pgm' holds images");
    pxl_sink *other;
    assert_fails(pxl_sink_open("a.csv", SINK(.gather_into = sink), &other), PXL_ERROR_ARGUMENT,
                 "same format");
    pxl_sink_close(&sink);
    assert_string_equal(listing("."), "");
}

typedef struct contributor {
    pthread_t thread;
    pxl_sink *sink;
    uint64_t first;
    bool failed;
} contributor;

/* Backward, and every tenth stream fails. */
static void *contribute(void *argument)
{
    contributor *self = argument;
    for (uint64_t i = self->first; i < STREAMS; i += THREADS) {
        const uint64_t stream = STREAMS - 1 - i;
        self->failed |=
            write_rows(self->sink, table_of(1, "x", (double)stream), stream, 0) != PXL_OK;
        if (stream % 10 == 9)
            pxl_sink_abandon(self->sink);
        else
            self->failed |= pxl_sink_finish(self->sink) != PXL_OK;
    }
    return NULL;
}

static void streams_are_gathered_in_their_order(void **state)
{
    (void)state;
    pxl_sink *gatherer;
    contributor threads[THREADS] = {0};
    assert_ok(pxl_sink_open("a.csv", NULL, &gatherer));
    for (size_t i = 0; i < THREADS; i++) {
        threads[i].first = i;
        assert_ok(pxl_sink_open("a.csv", SINK(.gather_into = gatherer), &threads[i].sink));
        assert_int_equal(pthread_create(&threads[i].thread, NULL, contribute, &threads[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i].thread, NULL);
        assert_false(threads[i].failed);
        pxl_sink_close(&threads[i].sink);
    }
    const char *expected = "label,x,source\n";
    for (unsigned i = 0; i < STREAMS; i++)
        expected = i % 10 == 9 ? expected : text_of("%s1,%u,\"\"\n", expected, i);
    assert_string_equal(finished(&gatherer, "a.csv"), expected);
}

static void a_million_rows_pass_through_a_temporary_file(void **state)
{
    (void)state;
    const char *text = written_alone("a.csv", table_of(1000000, "x", 0.25)) + strlen("label,x\n");
    for (long row = 1; row <= 1000000; row++) {
        char expected[32];
        const int length = snprintf(expected, sizeof expected, "%ld,%ld.25\n", row, row - 1);
        if (strncmp(text, expected, (size_t)length) != 0)
            fail_msg("row %ld is wrong", row);
        text += length;
    }
    assert_string_equal(text, "");

    pxl_sink *sink;
    assert_ok(pxl_sink_open("b.csv", NULL, &sink));
    const char *before = getenv("TMPDIR") ? text_of("%s", getenv("TMPDIR")) : "/tmp";
    setenv("TMPDIR", "absent", 1);
    const pxl_status status = write_rows(sink, table_of(1000000, "x", 0), 0, 0);
    setenv("TMPDIR", before, 1);
    assert_fails(status, PXL_ERROR_IO, "set TMPDIR");
    pxl_sink_close(&sink);
    assert_string_equal(listing("."), "a.csv");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(one_table_has_only_its_own_columns),
        SCRATCH_TEST(later_frames_add_columns_to_the_whole_file),
        SCRATCH_TEST(tables_and_images_are_not_mixed_up),
        SCRATCH_TEST(streams_are_gathered_in_their_order),
        SCRATCH_TEST(a_million_rows_pass_through_a_temporary_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
