/* The curves and matrices of tone-mapping. PQ and HLG are as in ITU-R BT.2100. Highlights are
 * rolled off by the curve of BT.2390, for a display as bright as BT.2408's reference white. */
#include "display/tables.h"

#include "base/checked.h"

#include <math.h>

#define WHITE_NITS 203.0
#define HLG_PEAK_NITS 1000.0
#define HLG_SYSTEM_GAMMA 1.2

#define PQ_M1 (2610.0 / 16384)
#define PQ_M2 (2523.0 / 32)
#define PQ_C1 (3424.0 / 4096)
#define PQ_C2 (2413.0 / 128)
#define PQ_C3 (2392.0 / 128)

#define HLG_A 0.17883277
#define HLG_B 0.28466892
#define HLG_C 0.55991073

static double pq_to_nits(double signal)
{
    const double root = pow(signal, 1 / PQ_M2);
    return PXL_MAX_PEAK_NITS * pow(fmax(root - PQ_C1, 0) / (PQ_C2 - PQ_C3 * root), 1 / PQ_M1);
}

static double nits_to_pq(double nits)
{
    const double power = pow(nits / PXL_MAX_PEAK_NITS, PQ_M1);
    return pow((PQ_C1 + PQ_C2 * power) / (1 + PQ_C3 * power), PQ_M2);
}

static double hlg_to_scene_light(double signal)
{
    return signal <= 0.5 ? signal * signal / 3 : (exp((signal - HLG_C) / HLG_A) + HLG_B) / 12;
}

/* Leaves light below a knee alone, and bends the rest so that the peak lands on white. */
static double roll_off(double nits, double peak_nits)
{
    const double peak = nits_to_pq(peak_nits);
    const double white = nits_to_pq(WHITE_NITS) / peak;
    const double knee = 1.5 * white - 0.5;
    const double signal = nits_to_pq(nits) / peak;
    if (white >= 1 || signal <= knee)
        return nits;
    const double rest = 1 - (signal - knee) / (1 - knee);
    return pq_to_nits(peak * (white - (white - knee) * rest * rest * rest));
}

static double to_srgb(double light)
{
    return light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055;
}

static i32 fixed(double value, int bits)
{
    return (i32)lround(ldexp(value, bits));
}

void pxl_tone_fill_tables(pxl_transfer transfer, double peak_nits, tone_tables *tables)
{
    const bool is_hlg = transfer == PXL_TRANSFER_HLG;
    const double peak = is_hlg ? HLG_PEAK_NITS : fmax(peak_nits, WHITE_NITS);
    const size_t signals = PXL_COUNT(tables->light);
    for (size_t i = 0; i < signals; i++) {
        const double signal = (double)i / (double)(signals - 1);
        const double light = is_hlg ? hlg_to_scene_light(signal) : pq_to_nits(signal) / peak;
        tables->light[i] = fixed(fmin(light, 1), TONE_LIGHT_BITS);
    }
    for (size_t i = 0; i < PXL_COUNT(tables->roll_off); i++) {
        const double light = ldexp((double)i + 0.5, -TONE_GAIN_INDEX_BITS);
        tables->system_gain[i] = (u16)fixed(pow(light, HLG_SYSTEM_GAMMA - 1), DISPLAY_WEIGHT_BITS);
        tables->roll_off[i] =
            fixed(roll_off(light * peak, peak) / WHITE_NITS / light, DISPLAY_WEIGHT_BITS);
    }
    for (size_t i = 0; i < PXL_COUNT(tables->srgb); i++)
        tables->srgb[i] =
            (u16)fixed(255 * to_srgb(ldexp((double)i, -TONE_SHOWN_BITS)), TONE_FRACTION_BITS);
}

static const double luma_weights[][3] = {
    [PXL_MATRIX_BT601] = {0.299, 0.587, 0.114},
    [PXL_MATRIX_BT709] = {0.2126, 0.7152, 0.0722},
    [PXL_MATRIX_BT2020] = {0.2627, 0.6780, 0.0593},
};

static const double bt2020_to_bt709[3][3] = {
    {1.660491, -0.587641, -0.072850},
    {-0.124550, 1.132900, -0.008349},
    {-0.018151, -0.100579, 1.118730},
};

/* The weights add up to exactly one, so that grey stays grey. */
static void fill_mix(const double shares[3], i32 weights[3])
{
    weights[0] = fixed(shares[0], DISPLAY_WEIGHT_BITS);
    weights[2] = fixed(shares[2], DISPLAY_WEIGHT_BITS);
    weights[1] = (1 << DISPLAY_WEIGHT_BITS) - weights[0] - weights[2];
}

void pxl_tone_fill_weights(const pxl_image *image, tone_params *params)
{
    const int step = 1 << (pxl_format_describe(image->format)->bits - 8);
    const bool is_limited = image->range == PXL_RANGE_LIMITED;
    const double largest_signal = (1 << TONE_SIGNAL_BITS) - 1;
    const double luma = largest_signal / (is_limited ? 219 * step : 256 * step - 1);
    const double chroma = largest_signal / (is_limited ? 224 * step : 256 * step - 1);
    const double *shares = luma_weights[image->matrix];
    const double red = 2 * (1 - shares[0]) * chroma;
    const double blue = 2 * (1 - shares[2]) * chroma;
    const double of_chroma[3][2] = {
        {0, red}, {-blue * shares[2] / shares[1], -red * shares[0] / shares[1]}, {blue, 0}};
    const bool is_wide_gamut = image->matrix != PXL_MATRIX_BT709;

    for (size_t i = 0; i < 3; i++) {
        i32 *weights = params->signal[i];
        weights[0] = fixed(luma, DISPLAY_WEIGHT_BITS);
        weights[1] = fixed(of_chroma[i][0], DISPLAY_WEIGHT_BITS);
        weights[2] = fixed(of_chroma[i][1], DISPLAY_WEIGHT_BITS);
        weights[3] = fixed(0.5, DISPLAY_WEIGHT_BITS) - 128 * step * (weights[1] + weights[2]) -
                     (is_limited ? 16 * step * weights[0] : 0);
        const double same[3] = {i == 0, i == 1, i == 2};
        fill_mix(is_wide_gamut ? bt2020_to_bt709[i] : same, params->gamut[i]);
    }
    fill_mix(luma_weights[is_wide_gamut ? PXL_MATRIX_BT2020 : PXL_MATRIX_BT709], params->luminance);
}
