/* Quantisation and optimised tables, at values that no image of a testable size reaches. */
#include "support/target.h"

#include "jpeg/kernels/dct.h"
#include "jpeg/plan.h"
#include "jpeg/tables.h"

extern const pxl_module pxl_jpeg_module;

TEST(the_reciprocal_is_exact_for_every_step_and_coefficient)
{
    for (int step = 1; step <= 255; step++) {
        const float reciprocal = pxl_jpeg_reciprocal(step);
        for (int value = -8200; value <= 8200; value++) {
            const int size = (abs(value) + 4 * step) / (8 * step);
            const u32 zigzag = (u32)value % 64;
            if (quantize(value, reciprocal, zigzag) !=
                empty_token(zigzag) + (u32)(value < 0 ? -size : size))
                FAIL("%d over 8 times %d is wrong", value, step);
        }
    }
}

/* The rarest symbol but `other`, with ties to the last. */
static int rarest(const uint64_t *counts, int other)
{
    int best = -1;
    for (int i = 0; i <= 256; i++)
        if (counts[i] && i != other && (best < 0 || counts[i] <= counts[best]))
            best = i;
    return best;
}

/* T.81 figures K.1, K.3 and K.4, as they stand. Returns the longest code before limiting. */
static int standard_procedure(uint64_t *counts, jpeg_table *table)
{
    int sizes[257] = {0};
    int roots[257];
    for (int i = 0; i <= 256; i++)
        roots[i] = i;
    counts[256] = 1;
    for (int first, second; (second = rarest(counts, first = rarest(counts, -1))) >= 0;) {
        counts[first] += counts[second];
        counts[second] = 0;
        for (int i = 0; i <= 256; i++) {
            roots[i] = roots[i] == second ? first : roots[i];
            sizes[i] += roots[i] == first;
        }
    }
    int bits[64] = {0};
    size_t listed = 0;
    for (int size = 1; size < 64; size++) {
        for (int i = 0; i <= 256; i++) {
            bits[size] += sizes[i] == size;
            if (sizes[i] == size && i < 256)
                table->values[listed++] = (u8)i;
        }
    }
    int i = 63;
    while (i > 16 || (i > 0 && bits[i] == 0)) {
        if (bits[i] == 0) {
            i--;
            continue;
        }
        int j = i - 2;
        while (j > 0 && bits[j] == 0)
            j--;
        bits[i] -= 2;
        bits[i - 1]++;
        bits[j + 1] += 2;
        bits[j]--;
    }
    bits[i]--;
    for (int size = 1; size <= 16; size++)
        table->counts[size - 1] = (u8)bits[size];
    return sizes[256];
}

static pxl_buffer upload(pxl_queue *queue, const void *bytes, size_t size)
{
    pxl_buffer buffer;
    assert_ok(pxl_buffer_allocate(target, PXL_MEMORY_DEVICE, size, &buffer));
    assert_ok(pxl_queue_copy(queue, buffer, pxl_host_buffer((void *)bytes, size), size));
    return buffer;
}

/* Runs the launch, fetches one of its buffers, and frees them all. */
static void run_and_fetch(pxl_queue *queue, pxl_launch *launch, size_t index, void *result)
{
    const pxl_buffer wanted = launch->buffers[index];
    assert_ok(pxl_queue_launch(queue, launch));
    assert_ok(pxl_queue_copy(queue, pxl_host_buffer(result, wanted.size), wanted, wanted.size));
    assert_ok(pxl_queue_finish(queue));
    for (size_t i = 0; i < KERNEL_MAX_BUFFERS; i++)
        pxl_buffer_free(target, &launch->buffers[i]);
}

/* Ties, a spread over 40 bits, or a Fibonacci series, which makes the deepest tree. */
static void make_counts(unsigned trial, uint64_t *by_value)
{
    uint64_t seed = trial;
    uint64_t series[2] = {1, 1};
    const uint32_t rarity = 1 + trial / 3 % 4;
    for (int i = 0; i < JPEG_DC_SYMBOLS; i++) {
        const int value = i / JPEG_SIZES * 16 + i % JPEG_SIZES;
        if (i > 0 && random_below(&seed, rarity) != 0)
            continue;
        if (trial % 3 == 0) {
            by_value[value] = 1 + random_below(&seed, 4);
        } else if (trial % 3 == 1) {
            const uint64_t bits = random_next(&seed);
            by_value[value] = 1 + (bits >> (30 + random_below(&seed, 34)));
        } else if (series[1] < 1ULL << 36) {
            by_value[value] = series[1];
            series[1] += series[0];
            series[0] = by_value[value];
        }
    }
}

TEST(tables_follow_the_standard_for_counts_past_32_bits)
{
    pxl_kernel kernel;
    pxl_queue queue;
    assert_ok(pxl_kernel_get(target, &pxl_jpeg_module, "jpeg_build_tables", &kernel));
    assert_ok(pxl_queue_create(target, &queue));
    int deepest = 0;
    for (unsigned trial = 2; trial < 2 + effort(150); trial++) {
        uint64_t by_value[257] = {0};
        jpeg_count counts[JPEG_SYMBOLS] = {0};
        make_counts(trial, by_value);
        for (int i = 0; i < JPEG_DC_SYMBOLS; i++) {
            const uint64_t count = by_value[i / JPEG_SIZES * 16 + i % JPEG_SIZES];
            counts[i] = (jpeg_count){(u32)count, (u32)(count >> 32)};
        }
        jpeg_table expected = {0};
        const int depth = standard_procedure(by_value, &expected);
        deepest = depth > deepest ? depth : deepest;

        jpeg_table tables[2] = {0};
        pxl_launch launch = {
            .kernel = &kernel,
            .groups = 2,
            .lanes = kernel.most_lanes,
            .group_bytes = sizeof(jpeg_table_memory),
            .params = &(jpeg_table_params){0},
            .params_size = sizeof(jpeg_table_params),
            .buffers = {[JPEG_TABLE_COUNTS] = upload(&queue, counts, sizeof counts),
                        [JPEG_TABLE_CODES] = upload(&queue, counts, sizeof counts),
                        [JPEG_TABLE_TABLES] = upload(&queue, tables, sizeof tables)}};
        run_and_fetch(&queue, &launch, JPEG_TABLE_TABLES, tables);
        assert_memory_equal(&tables[1], &expected,
                            JPEG_LONGEST_CODE + pxl_jpeg_value_count(&expected));
    }
    assert_true(deepest > 32);
    pxl_queue_destroy(&queue);
}

TEST(a_count_carries_into_its_high_word)
{
    static const uint8_t black[64];
    jpeg_count counts[2 * JPEG_SYMBOLS] = {[JPEG_END_OF_BLOCK] = {0xffffffff, 7}};
    pxl_kernel kernel;
    pxl_queue queue;
    assert_ok(pxl_kernel_get(target, &pxl_jpeg_module, "jpeg_count_symbols", &kernel));
    assert_ok(pxl_queue_create(target, &queue));
    const jpeg_code_params params = {.only_source = {.pitches = {8},
                                                     .width = 8,
                                                     .height = 8,
                                                     .mcus_per_row = 1,
                                                     .mcu_count = 1,
                                                     .segment_mcus = KERNEL_LANE_STEP - 1,
                                                     .run_mcus = 1,
                                                     .run_segments = 1},
                                     .image_count = 1};
    const pxl_jpeg_constants *constants = pxl_jpeg_get_constants();
    pxl_launch launch = {.kernel = &kernel,
                         .groups = 1,
                         .lanes = KERNEL_LANE_STEP,
                         .group_bytes = JPEG_CODE_MEMORY(KERNEL_LANE_STEP),
                         .params = &params,
                         .params_size = sizeof params,
                         .buffers = {[JPEG_CODE_ARENA] = upload(&queue, black, sizeof black),
                                     [JPEG_CODE_RECIPROCALS] = upload(
                                         &queue, constants, sizeof constants->reciprocals[0]),
                                     [JPEG_CODE_TABLES] = upload(&queue, counts, sizeof counts)}};
    run_and_fetch(&queue, &launch, JPEG_CODE_TABLES, counts);
    assert_int_equal(counts[JPEG_END_OF_BLOCK].low, 0);
    assert_int_equal(counts[JPEG_END_OF_BLOCK].high, 8);
    pxl_queue_destroy(&queue);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reciprocal_is_exact_for_every_step_and_coefficient),
        cmocka_unit_test(tables_follow_the_standard_for_counts_past_32_bits),
        cmocka_unit_test(a_count_carries_into_its_high_word),
    };
    return RUN_ON_TARGET(tests, argv);
}
