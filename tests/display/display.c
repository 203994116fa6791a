/* pxl_display() beside the same jobs done plainly, in floating point, and beside the CPU. */
#include "base/checked.h"
#include "support/picture.h"
#include "support/target.h"

#include <math.h>

#define DISPLAY(...) \
    (&(pxl_display_options){.struct_size = sizeof(pxl_display_options), __VA_ARGS__})
#define FORMAT_COUNT PXL_FORMAT_VYUY

/* The result has awkward rows too, unless the seed is even. */
static picture show_on(pxl_device *device, const picture *stored,
                       const pxl_display_options *options)
{
    pxl_image_desc desc = {.struct_size = sizeof desc};
    assert_ok(pxl_display_describe(stored->image, options, &desc));
    const uint32_t odd = stored->spec.seed % 2;
    picture shown = picture_make((picture_spec){desc.width, desc.height, desc.format, desc.matrix,
                                                desc.range, CONTENT_NOISE, .padding = odd,
                                                .offset = odd, .is_bottom_up = odd});
    pxl_displayer *displayer;
    assert_ok(pxl_displayer_create(device, &displayer));
    assert_ok(pxl_display(displayer, stored->image, options, shown.image));
    pxl_displayer_destroy(&displayer);
    return shown;
}

static picture show(const picture *stored, const pxl_display_options *options)
{
    return show_on(target, stored, options);
}

/* Where a shown pixel is stored, in EXIF's terms: which side the first row and column are. */
static void stored_place(pxl_turn turn, const picture_spec *stored, uint32_t x, uint32_t y,
                         uint32_t place[2])
{
    const uint32_t right = stored->width - 1;
    const uint32_t bottom = stored->height - 1;
    const uint32_t places[8][2] = {
        {x, y}, {right - x, y},  {right - x, bottom - y}, {x, bottom - y},
        {y, x}, {y, bottom - x}, {right - y, bottom - x}, {right - y, x}};
    memcpy(place, places[turn], sizeof places[turn]);
}

TEST(every_turn_moves_every_sample_of_every_format)
{
    for (unsigned i = 0; i < FORMAT_COUNT * 8; i++) {
        const pxl_turn turn = (pxl_turn)(i % 8);
        const pxl_format_info *format = pxl_format_describe((pxl_format)(1 + i / 8));
        picture stored = picture_make((picture_spec){136, 70, (pxl_format)(1 + i / 8),
                                                     .seed = i + i / 8, .padding = i % 3,
                                                     .offset = i % 2, .is_bottom_up = i % 5 == 0});
        if (i % 3 == 0)
            picture_move_to(&stored, target);
        picture shown = show(&stored, DISPLAY(.turn = turn));
        assert_int_equal(shown.spec.width, turn >= PXL_TURN_TRANSPOSE ? 70 : 136);
        /* There, chroma is interpolated. */
        const bool becomes_444 = turn >= PXL_TURN_TRANSPOSE && format->components[1].shift_x &&
                                 !format->components[1].shift_y;
        for (unsigned c = 0; c < (becomes_444 ? 1 : format->component_count); c++) {
            for (uint32_t at = 0; at < 136 * 70; at++) {
                uint32_t place[2];
                const uint32_t x = at % shown.spec.width;
                const uint32_t y = at / shown.spec.width;
                stored_place(turn, &stored.spec, x, y, place);
                if (picture_get(&shown, c, x, y) != picture_get(&stored, c, place[0], place[1]))
                    FAIL("%s, turn %d: component %u at %u, %u", format->name, turn, c, x, y);
            }
        }
        picture_free(&shown);
        picture_free(&stored);
    }
}

static double wave(double across, unsigned component)
{
    return 512 + 400 * sin(across * (9 + 4 * component));
}

TEST(a_stretched_wave_is_the_same_wave)
{
    static const double aspects[] = {0.25, 8.0 / 9, 1, 32.0 / 27, 4};
    picture stored = picture_make((picture_spec){720, 6, PXL_FORMAT_YUV422P10, .seed = 0});
    for (unsigned c = 0; c < 3; c++)
        for (uint32_t at = 0; at < 720 * 6; at += c ? 2 : 1)
            picture_set(&stored, c, at % 720, at / 720,
                        (unsigned)lround(wave((at % 720 + (c ? 1 : 0.5)) / 720, c)));
    for (size_t i = 0; i < PXL_COUNT(aspects); i++) {
        picture shown = show(&stored, DISPLAY(.turn = PXL_TURN_LEFT, .pixel_aspect = aspects[i]));
        const uint32_t length = shown.spec.height;
        assert_int_equal(length, lround(720 * aspects[i]));
        assert_int_equal(shown.spec.format, PXL_FORMAT_YUV444P10);
        for (unsigned c = 0; c < 3; c++)
            for (uint32_t y = length / 50; y < length - length / 50; y++)
                assert_true(fabs(picture_get(&shown, c, 3, y) - wave(1 - (y + 0.5) / length, c)) <
                            1.5);
        picture_free(&shown);
    }
    picture_free(&stored);
}

TEST(flat_stays_flat_to_the_edges_at_any_width)
{
    for (uint32_t width = 1; width < 12; width++) {
        picture stored = picture_make((picture_spec){width, 1, PXL_FORMAT_GRAY16, .seed = width});
        for (uint32_t x = 0; x < width; x++)
            picture_set(&stored, 0, x, 0, 65000);
        picture shown = show(&stored, DISPLAY(.pixel_aspect = width % 2 ? 0.3 : 2.7));
        for (uint32_t x = 0; x < shown.spec.width; x++)
            assert_int_equal(picture_get(&shown, 0, x, 0), 65000);
        picture_free(&shown);
        picture_free(&stored);
    }
}

static double from_pq(double signal)
{
    const double root = pow(signal, 1 / 78.84375);
    return 10000 * pow(fmax(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root), 6.27739464);
}

static double to_pq(double nits)
{
    const double power = pow(nits / 10000, 0.15930176);
    return pow((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power), 78.84375);
}

/* BT.2390's Hermite spline, as it is written there. */
static double rolled_off(double nits, double peak)
{
    const double most = to_pq(203) / to_pq(peak);
    const double knee = 1.5 * most - 0.5;
    const double t = (to_pq(nits) / to_pq(peak) - knee) / (1 - knee);
    const double spline = (2 * t * t * t - 3 * t * t + 1) * knee +
                          (t * t * t - 2 * t * t + t) * (1 - knee) +
                          (-2 * t * t * t + 3 * t * t) * most;
    return t < 0 ? nits : from_pq(spline * to_pq(peak));
}

/* From limited-range 10-bit BT.2020 to JFIF. */
static void tone_map_plainly(const unsigned yuv[3], bool is_hlg, double peak, double jfif[3])
{
    const double y = (yuv[0] - 64.0) / 876;
    const double cb = (yuv[1] - 512.0) / 896;
    const double cr = (yuv[2] - 512.0) / 896;
    double in[3] = {y + 1.4746 * cr, y - 0.164553 * cb - 0.571353 * cr, y + 1.8814 * cb};
    for (unsigned c = 0; c < 3; c++) {
        const double s = fmin(fmax(in[c], 0), 1);
        in[c] = !is_hlg    ? fmin(from_pq(s), peak)
                : s <= 0.5 ? s * s / 3
                           : (exp((s - 0.55991073) / 0.17883277) + 0.28466892) / 12;
    }
    const double gain =
        is_hlg ? 1000 * pow(0.2627 * in[0] + 0.678 * in[1] + 0.0593 * in[2], 0.2) : 1;
    double rgb[3] = {1.6605 * in[0] - 0.5876 * in[1] - 0.0728 * in[2],
                     -0.1246 * in[0] + 1.1329 * in[1] - 0.0083 * in[2],
                     -0.0182 * in[0] - 0.1006 * in[1] + 1.1187 * in[2]};
    double brightest = 1e-9;
    for (unsigned c = 0; c < 3; c++)
        brightest = fmax(brightest, rgb[c] = fmin(fmax(rgb[c] * gain, 0), peak));
    for (unsigned c = 0; c < 3; c++) {
        const double light = rgb[c] * rolled_off(brightest, peak) / brightest / 203;
        rgb[c] = 255 * (light < 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055);
    }
    jfif[0] = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
    jfif[1] = 128 + (rgb[2] - jfif[0]) / 1.772;
    jfif[2] = 128 + (rgb[0] - jfif[0]) / 1.402;
}

TEST(tone_mapping_follows_the_standards)
{
    static const double peaks[] = {1000, 1000, 400, 4000, 10000};
    enum {
        SIDE = 100
    };
    uint64_t seed = 1;
    picture stored = picture_make(
        (picture_spec){SIDE, SIDE, PXL_FORMAT_YUV444P10, PXL_MATRIX_BT2020, .seed = 0});
    for (uint32_t at = 0; at < SIDE * SIDE * 3; at++)
        picture_set(&stored, at % 3, at / 3 % SIDE, at / 3 / SIDE,
                    at % 3 ? 362 + random_below(&seed, 300) : random_below(&seed, 1024));
    for (size_t i = 0; i < PXL_COUNT(peaks); i++) {
        picture shown = show(&stored, DISPLAY(.transfer = i ? PXL_TRANSFER_PQ : PXL_TRANSFER_HLG,
                                              .peak_nits = peaks[i]));
        double sum = 0;
        for (uint32_t at = 0; at < SIDE * SIDE; at++) {
            unsigned yuv[3];
            double expected[3];
            for (unsigned c = 0; c < 3; c++)
                yuv[c] = picture_get(&stored, c, at % SIDE, at / SIDE);
            tone_map_plainly(yuv, i == 0, peaks[i], expected);
            for (unsigned c = 0; c < 3; c++) {
                const double error = picture_get(&shown, c, at % SIDE, at / SIDE) - expected[c];
                sum += fabs(error);
                if (fabs(error) > 1.5)
                    FAIL("case %zu: %u %u %u is off by %.2f", i, yuv[0], yuv[1], yuv[2], error);
            }
        }
        assert_true(sum / (SIDE * SIDE * 3) < 0.3);
        picture_free(&shown);
    }
    picture_free(&stored);
}

/* Black, BT.2408's reference white and the peak. */
TEST(hdr_greys_stay_grey_and_span_the_range)
{
    static const unsigned levels[2][3] = {{64, 573, 723}, {64, 721, 940}};
    for (unsigned i = 0; i < 6; i++) {
        picture stored =
            picture_make((picture_spec){3, 3, PXL_FORMAT_P010, PXL_MATRIX_BT2020, .seed = i});
        for (unsigned at = 0; at < 27; at++)
            picture_set(&stored, at / 9, at % 3, at / 3 % 3, at < 9 ? levels[i / 3][i % 3] : 512);
        picture shown =
            show(&stored, DISPLAY(.transfer = i < 3 ? PXL_TRANSFER_PQ : PXL_TRANSFER_HLG));
        assert_int_equal(picture_get(&shown, 0, 2, 2), ((unsigned[]){0, 229, 255})[i % 3]);
        assert_int_equal(picture_get(&shown, 1, 2, 2), 128);
        assert_int_equal(picture_get(&shown, 2, 0, 0), 128);
        picture_free(&shown);
        picture_free(&stored);
    }
}

static void assert_same_samples(const picture *a, const picture *b)
{
    assert_int_equal(a->spec.format, b->spec.format);
    for (unsigned c = 0; c < pxl_format_describe(a->spec.format)->component_count; c++)
        for (uint32_t y = 0; y < a->spec.height; y++)
            for (uint32_t x = 0; x < a->spec.width; x++)
                assert_int_equal(picture_get(a, c, x, y), picture_get(b, c, x, y));
}

/* Which is what makes NVDEC's frames equal those of software. */
TEST(any_layout_on_this_device_equals_planes_on_the_cpu)
{
    static const pxl_format pairs[][2] = {{PXL_FORMAT_NV12, PXL_FORMAT_YUV420P},
                                          {PXL_FORMAT_P010, PXL_FORMAT_YUV420P10},
                                          {PXL_FORMAT_UYVY, PXL_FORMAT_YUV422P},
                                          {PXL_FORMAT_YUV444P10, PXL_FORMAT_YUV444P10}};
    pxl_device *cpu;
    assert_ok(pxl_device_open("cpu", NULL, &cpu));
    uint64_t seed = 7;
    for (unsigned i = 0; i < effort(80); i++) {
        picture_spec spec = {1 + random_below(&seed, 600),
                             1 + random_below(&seed, 80),
                             pairs[i % 4][0],
                             (pxl_matrix)random_below(&seed, 4),
                             (pxl_range)random_below(&seed, 3),
                             i % 3 ? CONTENT_SCENE : CONTENT_EXTREMES,
                             .seed = random_next(&seed),
                             .padding = random_below(&seed, 3)};
        picture stored = picture_make(spec);
        spec.format = pairs[i % 4][1];
        picture planar = picture_make(spec);
        for (uint32_t at = 0; at < spec.width * spec.height * 3; at++)
            picture_set(&planar, at % 3, at / 3 % spec.width, at / 3 / spec.width,
                        picture_get(&stored, at % 3, at / 3 % spec.width, at / 3 / spec.width));
        picture_move_to(&stored, target);
        const pxl_display_options *options =
            DISPLAY(.turn = (pxl_turn)random_below(&seed, 8),
                    .transfer = (pxl_transfer)random_below(&seed, 3),
                    .pixel_aspect =
                        random_below(&seed, 2) ? 1 : 0.25 + random_below(&seed, 30) / 8.0);
        picture ours = show(&stored, options);
        picture expected = show_on(cpu, &planar, options);
        assert_same_samples(&ours, &expected);
        picture_free(&expected);
        picture_free(&ours);
        picture_free(&planar);
        picture_free(&stored);
    }
    pxl_device_close(&cpu);
}

TEST(a_steady_stream_allocates_nothing_and_wrong_calls_are_refused)
{
    const pxl_display_options *options =
        DISPLAY(.turn = PXL_TURN_RIGHT, .transfer = PXL_TRANSFER_HLG, .pixel_aspect = 2);
    picture stored = picture_make((picture_spec){40, 30, PXL_FORMAT_P010, .seed = 0});
    picture shown = picture_make((picture_spec){30, 80, PXL_FORMAT_YUV420P, .seed = 0});
    picture rgb = picture_make((picture_spec){40, 30, PXL_FORMAT_RGB8, .seed = 0});
    pxl_displayer *displayer;
    pxl_device_usage usage[2] = {{.struct_size = sizeof *usage}, {.struct_size = sizeof *usage}};
    assert_ok(pxl_displayer_create(target, &displayer));
    for (size_t i = 0; i < 2; i++) {
        assert_ok(pxl_display(displayer, stored.image, options, shown.image));
        assert_ok(pxl_device_get_usage(target, &usage[i]));
    }
    assert_int_equal(usage[0].allocations, usage[1].allocations);
    assert_fails(pxl_display(displayer, stored.image, NULL, shown.image), PXL_ERROR_ARGUMENT,
                 "40x30 yuv420p10le");
    assert_fails(pxl_display(displayer, rgb.image, NULL, rgb.image), PXL_ERROR_ARGUMENT, "second");
    assert_fails(pxl_display(displayer, rgb.image, options, shown.image), PXL_ERROR_UNSUPPORTED,
                 "takes YUV");
    assert_fails(pxl_display(displayer, stored.image, DISPLAY(.pixel_aspect = NAN), shown.image),
                 PXL_ERROR_ARGUMENT, "pixel aspect");
    assert_fails(pxl_display(displayer, stored.image, DISPLAY(.turn = 8), shown.image),
                 PXL_ERROR_ARGUMENT, "turn");
    pxl_displayer_destroy(&displayer);
    picture_free(&rgb);
    picture_free(&shown);
    picture_free(&stored);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_turn_moves_every_sample_of_every_format),
        cmocka_unit_test(a_stretched_wave_is_the_same_wave),
        cmocka_unit_test(flat_stays_flat_to_the_edges_at_any_width),
        cmocka_unit_test(tone_mapping_follows_the_standards),
        cmocka_unit_test(hdr_greys_stay_grey_and_span_the_range),
        cmocka_unit_test(any_layout_on_this_device_equals_planes_on_the_cpu),
        cmocka_unit_test(a_steady_stream_allocates_nothing_and_wrong_calls_are_refused),
    };
    return RUN_ON_TARGET(tests, argv);
}
