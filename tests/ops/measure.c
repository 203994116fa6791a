/* What random cases would miss in the family of measurement. */
#include "support/volume.h"

#include "base/checked.h"

#include <math.h>
#include <stdio.h>

static const pxl_sample_type all_types[] = {PXL_SAMPLE_U8,  PXL_SAMPLE_U16, PXL_SAMPLE_I16,
                                            PXL_SAMPLE_U32, PXL_SAMPLE_I32, PXL_SAMPLE_F32};

static void assert_same_at_any_limit(const char *steps, const volume *labels, const volume *other)
{
    static const uint64_t limits[] = {0, 300000, 30000};
    const run_options whole = {reference_cpu(), .other = other};
    const bool is_table = strncmp(steps, "measure", 7) == 0;
    pxl_table *table = is_table ? table_run(steps, labels, whole) : NULL;
    volume image = is_table ? (volume){0} : volume_run(steps, labels, whole);
    for (size_t i = 0; i < PXL_COUNT(limits); i++) {
        const run_options options = {
            .memory_limit = limits[i], .gpu_kernels = i != 1, .other = other};
        if (is_table) {
            pxl_table *got = table_run(steps, labels, options);
            assert_same_tables(got, table, steps);
            pxl_table_destroy(&got);
        } else {
            volume got = volume_run(steps, labels, options);
            assert_same_volumes(&got, &image, steps);
            volume_free(&got);
        }
    }
    pxl_table_destroy(&table);
    volume_free(&image);
}

/* Sides that end within a block, a chunk and a quad. */
TEST(every_tally_agrees_on_extreme_intensities)
{
    volume labels = volume_make(GRAY_VOLUME(PXL_SAMPLE_U16, 141, 75, 2), VOLUME_BLOBS, 1);
    assert_same_at_any_limit("measure", &labels, NULL);
    for (size_t i = 0; i < 2 * PXL_COUNT(all_types); i++) {
        volume other = volume_make(GRAY_VOLUME(all_types[i / 2], 141, 75, 2),
                                   i % 2 ? VOLUME_EXTREMES : VOLUME_NOISE, i);
        assert_same_at_any_limit("measure:intensity=other", &labels, &other);
        volume_free(&other);
    }
    volume_free(&labels);
}

/* Groups overflow their tables, and tiles are cut into parts. Narrow ids are their own rows, and
 * wide ones are hashed. */
TEST(a_label_in_every_pixel_agrees)
{
    volume other = volume_make(GRAY_VOLUME(PXL_SAMPLE_F32, 200, 70, 1), VOLUME_NOISE, 7);
    for (size_t i = 0; all_types[i] != PXL_SAMPLE_F32; i++) {
        volume labels = volume_make(GRAY_VOLUME(all_types[i], 200, 70, 1), VOLUME_NOISE, i);
        assert_same_at_any_limit("measure:intensity=other", &labels, &other);
        assert_same_at_any_limit("remove-edge-labels", &labels, NULL);
        assert_same_at_any_limit("paint:intensity_std,intensity=other", &labels, &other);
        volume_free(&labels);
    }
    volume_free(&other);
}

TEST(one_long_row_is_cut_into_parts)
{
    volume labels = volume_make(GRAY_VOLUME(PXL_SAMPLE_U32, 3001, 1, 1), VOLUME_ZEROS, 0);
    for (size_t x = 0; x < 3001; x++)
        volume_set(&labels, x, 4e9 - 1e6 * (double)x);
    volume numbers = volume_run("relabel", &labels, (run_options){.gpu_kernels = true});
    for (size_t x = 0; x < 3001; x++)
        assert_int_equal(volume_get(&numbers, x), 3001 - x);
    volume_free(&numbers);
    volume_free(&labels);
}

TEST(threads_fill_every_row_of_a_long_table)
{
    volume labels = volume_make(GRAY_VOLUME(PXL_SAMPLE_U32, 2000, 1400, 1), VOLUME_ZEROS, 0);
    const size_t count = 100000;
    for (size_t at = 0; at < count; at++)
        volume_set(&labels, at, (double)at + 1);
    pxl_table *table = table_run("measure", &labels, (run_options){0});
    assert_int_equal(pxl_table_rows(table), count);
    for (size_t row = 0; row < count; row++)
        assert_int_equal(table_cell(table, "min_x", row) + 2000 * table_cell(table, "max_y", row),
                         row);
    pxl_table_destroy(&table);
    volume_free(&labels);
}

/* Ids without gaps go from the device to their rows in pieces. The others start that way, or must
 * not: a gap in the last piece, and signed ids whose order as words is not their own. */
TEST(a_long_list_of_labels_is_the_same_in_pieces)
{
    static const struct {
        pxl_sample_type type;
        double first;
        size_t gap_before;
    } cases[] = {{PXL_SAMPLE_U32, 1, 0},          {PXL_SAMPLE_U32, 4e9, 19990},
                 {PXL_SAMPLE_I32, 7, 0},          {PXL_SAMPLE_I16, -20001, 0},
                 {PXL_SAMPLE_U32, 0x1p31 - 9, 0}, {PXL_SAMPLE_I32, 0x1p31 - 9, 0}};
    for (size_t i = 0; i < PXL_COUNT(cases); i++) {
        volume labels = volume_make(GRAY_VOLUME(cases[i].type, 1000, 600, 1), VOLUME_ZEROS, 0);
        volume other = volume_make(GRAY_VOLUME(all_types[i], 1000, 600, 1), VOLUME_NOISE, i);
        for (size_t at = 0; at < labels.samples; at++) {
            const size_t nth = at / 30;
            const bool is_past_gap = cases[i].gap_before && nth >= cases[i].gap_before;
            const double id = cases[i].first + (double)(nth + is_past_gap);
            const bool wraps = cases[i].type == PXL_SAMPLE_I32 && id > INT32_MAX;
            volume_set(&labels, at, wraps ? id - 0x1p32 : id);
        }
        assert_same_at_any_limit("measure:intensity=other", &labels, &other);
        assert_same_at_any_limit(i % 2 ? "paint:centroid_x" : "remove-edge-labels", &labels, NULL);
        volume_free(&labels);
        volume_free(&other);
    }
}

/* With the most runs, and with the longest. */
TEST(the_largest_terms_do_not_overflow_a_block)
{
    for (size_t i = 0; i < 4; i++) {
        const bool is_wide = i / 2;
        const double most = is_wide ? UINT32_MAX : UINT16_MAX;
        volume labels = volume_make(GRAY_VOLUME(PXL_SAMPLE_U8, 256, 128, 1), VOLUME_ZEROS, 0);
        volume other = volume_make(
            GRAY_VOLUME(is_wide ? PXL_SAMPLE_U32 : PXL_SAMPLE_U16, 256, 128, 1), VOLUME_ZEROS, 0);
        for (size_t at = 0; at < labels.samples; at++) {
            volume_set(&labels, at, 1 + (double)(i % 2 * ((at + (at >> 8)) % 2)));
            volume_set(&other, at, most - (double)((at >> 1) % 2 * 2));
        }
        pxl_table *table = table_run("measure:intensity=other", &labels,
                                     (run_options){.gpu_kernels = true, .other = &other});
        assert_true(table_cell(table, "intensity_mean", 0) == most - 1);
        assert_true(table_cell(table, "intensity_std", 0) == 1);
        assert_true(table_cell(table, "centroid_y", 0) == 63.5);
        pxl_table_destroy(&table);
        volume_free(&labels);
        volume_free(&other);
    }
}

static pxl_status read_ones(void *user, const pxl_region *region, const pxl_image_desc *part)
{
    (void)user;
    for (uint64_t y = 0; y < region->size[1]; y++)
        memset((uint8_t *)part->planes[0] + y * part->pitches[0], 1, region->size[0]);
    return PXL_OK;
}

TEST(an_object_may_have_more_than_2_to_the_32_pixels)
{
    if (effort(100) < 100 || (!target_is("cpu") && !target_is("cuda")))
        skip();
    volume huge = {.desc = {sizeof huge.desc, 1 << 20, 4100, .format = PXL_FORMAT_GRAY8}};
    const pxl_external ones = {sizeof ones, .read = read_ones};
    assert_ok(pxl_image_wrap_external(&huge.desc, &ones, &huge.image));
    pxl_table *table = table_run("measure", &huge, (run_options){.memory_limit = 100 << 20});
    assert_int_equal(pxl_table_rows(table), 1);
    assert_true(table_cell(table, "area", 0) == 4100.0 * (1 << 20));
    assert_true(table_cell(table, "centroid_x", 0) == 524287.5);
    assert_true(table_cell(table, "centroid_y", 0) == 2049.5);
    assert_true(table_cell(table, "max_y", 0) == 4099);
    pxl_table_destroy(&table);
    pxl_image_destroy(&huge.image);
}

TEST(an_empty_image_stays_empty)
{
    static const char *const steps[] = {"relabel",
                                        "remove-edge-labels",
                                        "label-edges",
                                        "colorize",
                                        "paint:intensity_mean,intensity=@input",
                                        "overlay"};
    volume empty = volume_make(GRAY_VOLUME(PXL_SAMPLE_U16, 50, 20, 3), VOLUME_ZEROS, 0);
    for (size_t i = 0; i < PXL_COUNT(steps); i++) {
        volume result = volume_run(steps[i], &empty, (run_options){0});
        for (size_t at = 0; at < result.samples; at++)
            assert_true(volume_get(&result, at) == 0);
        volume_free(&result);
    }
    volume_free(&empty);
}

TEST(wrong_options_are_refused)
{
    static const char *const cases[][2] = {
        {"paint:intensity_mean", "intensity=@input"},
        {"filter-labels:min-size=9,max-size=8", "nothing is left"},
        {"measure:intensity=other", "the image is 8x8 and 'intensity' is 9x8"},
        {"overlay:on=other", "the image is 8x8 and 'on' is 9x8"},
    };
    volume labels = volume_make(GRAY_VOLUME(PXL_SAMPLE_U8, 8, 8, 1), VOLUME_BLOBS, 0);
    volume other = volume_make(GRAY_VOLUME(PXL_SAMPLE_U8, 9, 8, 1), VOLUME_NOISE, 0);
    for (size_t i = 0; i < PXL_COUNT(cases); i++) {
        const run_options options = {.other = strstr(cases[i][0], "other") ? &other : NULL};
        assert_fails(try_steps(cases[i][0], &labels, options), PXL_ERROR_ARGUMENT, cases[i][1]);
    }
    volume_free(&labels);
    volume_free(&other);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_tally_agrees_on_extreme_intensities),
        cmocka_unit_test(a_label_in_every_pixel_agrees),
        cmocka_unit_test(one_long_row_is_cut_into_parts),
        cmocka_unit_test(threads_fill_every_row_of_a_long_table),
        cmocka_unit_test(a_long_list_of_labels_is_the_same_in_pieces),
        cmocka_unit_test(the_largest_terms_do_not_overflow_a_block),
        cmocka_unit_test(an_object_may_have_more_than_2_to_the_32_pixels),
        cmocka_unit_test(an_empty_image_stays_empty),
        cmocka_unit_test(wrong_options_are_refused),
    };
    return RUN_ON_TARGET(tests, argv);
}
