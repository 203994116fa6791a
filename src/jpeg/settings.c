/* Checking the caller's options, and laying out their metadata. */
#include "jpeg/frame.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/sized_struct.h"

#include <stdlib.h>
#include <string.h>

#define DEFAULT_QUALITY 90
#define MARKER_PREFIX_BYTES 4
#define MOST_PAYLOAD 65533
#define MOST_MARKERS 4096
#define MARKER_ICC 0xe2
#define MARKER_COMMENT 0xfe

/* Each chunk of a profile starts with this, its number and their count (ICC.1, annex B.4). */
static const char icc_signature[] = "ICC_PROFILE";
#define ICC_PREFIX_BYTES (sizeof icc_signature + 2)
#define ICC_CHUNK_BYTES (MOST_PAYLOAD - ICC_PREFIX_BYTES)
#define ICC_MOST_CHUNKS 255

static pxl_status measure_metadata(const pxl_jpeg_options *options, size_t *size)
{
    const pxl_bytes profile = options->icc_profile;
    const size_t chunks = pxl_divide_up(profile.size, ICC_CHUNK_BYTES);
    if ((profile.size && !profile.data) || (options->marker_count && !options->markers))
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "the JPEG's profile or markers have a size but are null");
    if (chunks > ICC_MOST_CHUNKS)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "the ICC profile is %zu bytes, and a JPEG holds at most %zu", profile.size,
                        ICC_MOST_CHUNKS * ICC_CHUNK_BYTES);
    if (options->marker_count > MOST_MARKERS)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "there are %zu JPEG markers; the most is %d",
                        options->marker_count, MOST_MARKERS);
    *size = profile.size + chunks * (MARKER_PREFIX_BYTES + ICC_PREFIX_BYTES);
    for (size_t i = 0; i < options->marker_count; i++) {
        const pxl_jpeg_marker *marker = &options->markers[i];
        if ((marker->code < 0xe0 || marker->code > 0xef) && marker->code != MARKER_COMMENT)
            return PXL_FAIL(PXL_ERROR_ARGUMENT,
                            "JPEG marker %zu has code 0x%x; metadata is 0xe0 to 0xef, or 0xfe", i,
                            marker->code);
        if (marker->payload.size > MOST_PAYLOAD || (marker->payload.size && !marker->payload.data))
            return PXL_FAIL(PXL_ERROR_ARGUMENT, "JPEG marker %zu is null or longer than %d bytes",
                            i, MOST_PAYLOAD);
        *size += MARKER_PREFIX_BYTES + marker->payload.size;
    }
    return PXL_OK;
}

static uint8_t *put(uint8_t *next, const void *bytes, size_t size)
{
    return size ? (uint8_t *)memcpy(next, bytes, size) + size : next;
}

static uint8_t *start_marker(uint8_t *next, uint32_t code, size_t payload_size)
{
    const uint8_t prefix[] = {0xff, code, (payload_size + 2) >> 8, payload_size + 2};
    return put(next, prefix, sizeof prefix);
}

static void write_metadata(uint8_t *next, const pxl_jpeg_options *options)
{
    for (size_t i = 0; i < options->marker_count; i++) {
        const pxl_bytes payload = options->markers[i].payload;
        next = start_marker(next, options->markers[i].code, payload.size);
        next = put(next, payload.data, payload.size);
    }
    const pxl_bytes profile = options->icc_profile;
    const size_t chunks = pxl_divide_up(profile.size, ICC_CHUNK_BYTES);
    for (size_t i = 0; i < chunks; i++) {
        const size_t size = pxl_min(ICC_CHUNK_BYTES, profile.size - i * ICC_CHUNK_BYTES);
        next = start_marker(next, MARKER_ICC, ICC_PREFIX_BYTES + size);
        next = put(next, icc_signature, sizeof icc_signature);
        next = put(next, (const uint8_t[]){i + 1, chunks}, 2);
        next = put(next, profile.data + i * ICC_CHUNK_BYTES, size);
    }
}

pxl_status pxl_jpeg_settings_read(pxl_jpeg_settings *settings, const pxl_jpeg_options *options)
{
    pxl_jpeg_options given;
    PXL_TRY(pxl_struct_read(&given, sizeof given, options, "pxl_jpeg_options"));
    if (given.quality < 0 || given.quality > 100)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "JPEG quality is 1 to 100, not %d", given.quality);
    if ((unsigned)given.subsampling > PXL_SUBSAMPLING_GRAY)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "%d is not a pxl_subsampling; use its named values",
                        (int)given.subsampling);
    if (given.restart_interval > PXL_JPEG_MAX_RESTART)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "a JPEG restart interval is at most %d MCUs, not %u",
                        PXL_JPEG_MAX_RESTART, given.restart_interval);
    size_t size;
    PXL_TRY(measure_metadata(&given, &size));
    if (size > settings->metadata_capacity) {
        uint8_t *grown = realloc(settings->metadata, size);
        if (!grown)
            return PXL_OUT_OF_MEMORY("a JPEG's metadata");
        settings->metadata = grown;
        settings->metadata_capacity = size;
    }
    if (size > 0)
        write_metadata(settings->metadata, &given);
    settings->metadata_size = size;
    settings->quality = given.quality ? given.quality : DEFAULT_QUALITY;
    settings->subsampling = given.subsampling;
    settings->restart_interval = given.restart_interval;
    settings->optimize = given.optimize;
    return PXL_OK;
}
