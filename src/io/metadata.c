#include "io/metadata.h"

#include "base/checked.h"
#include "base/error.h"

#include <stdlib.h>
#include <string.h>

#define PROFILE_SPACE_OFFSET 16

/* EXIF is a TIFF file: a header, then directories of 12-byte entries (tag, type, count, value). */
#define ENTRY_SIZE 12
#define ENTRY_TYPE 2
#define ENTRY_VALUE 8
#define ENTRY_COUNT 4
#define TYPE_LONG 4
#define TAG_ORIENTATION 0x0112
#define TAG_THUMBNAIL 0x0201
#define TAG_THUMBNAIL_BYTES 0x0202
#define TAG_EXIF_DIRECTORY 0x8769
#define TAG_WIDTH 0xA002
#define TAG_HEIGHT 0xA003

/* MPF is one too. It lists the file's images, the photograph first, in 16 bytes each. */
#define TAG_IMAGE_LIST 0xB002
#define IMAGE_ENTRY_SIZE 16
#define IMAGE_BYTES 4
#define IMAGE_OFFSET 8

typedef struct tiff {
    uint8_t *data;
    size_t size;
    bool big_endian;
} tiff;

void pxl_metadata_clear(pxl_photo_metadata *metadata)
{
    for (size_t i = 0; i < metadata->marker_count; i++)
        free((void *)metadata->markers[i].payload.data);
    free(metadata->markers);
    free((void *)metadata->profile.data);
    free((void *)metadata->jpeg.data);
    *metadata = (pxl_photo_metadata){0};
}

static pxl_status join(pxl_bytes first, pxl_bytes second, pxl_bytes *joined)
{
    uint8_t *data = malloc(first.size + second.size + 1);
    if (!data)
        return PXL_OUT_OF_MEMORY("metadata");
    if (first.size > 0)
        memcpy(data, first.data, first.size);
    if (second.size > 0)
        memcpy(data + first.size, second.data, second.size);
    *joined = (pxl_bytes){data, first.size + second.size};
    return PXL_OK;
}

pxl_status pxl_metadata_set_profile(pxl_photo_metadata *metadata, pxl_bytes profile)
{
    free((void *)metadata->profile.data);
    metadata->profile = (pxl_bytes){0};
    return profile.size > 0 ? join(profile, (pxl_bytes){0}, &metadata->profile) : PXL_OK;
}

pxl_status pxl_metadata_add(pxl_photo_metadata *metadata, uint32_t code, pxl_bytes prefix,
                            pxl_bytes payload)
{
    const size_t count = metadata->marker_count;
    pxl_jpeg_marker *markers = realloc(metadata->markers, (count + 1) * sizeof *markers);
    if (!markers)
        return PXL_OUT_OF_MEMORY("metadata");
    metadata->markers = markers;
    markers[count].code = code;
    PXL_TRY(join(prefix, payload, &markers[count].payload));
    metadata->marker_count++;
    return PXL_OK;
}

pxl_bytes pxl_metadata_profile_for(const pxl_photo_metadata *metadata, bool gray)
{
    if (metadata->profile.size >= PROFILE_SPACE_OFFSET + 4) {
        const uint8_t *space = metadata->profile.data + PROFILE_SPACE_OFFSET;
        if (memcmp(space, gray ? "RGB " : "GRAY", 4) == 0 || memcmp(space, "CMYK", 4) == 0)
            return (pxl_bytes){0};
    }
    return metadata->profile;
}

pxl_bytes pxl_metadata_exif(const pxl_photo_metadata *metadata)
{
    for (size_t i = 0; i < metadata->marker_count; i++) {
        const pxl_bytes payload = metadata->markers[i].payload;
        if (metadata->markers[i].code == PXL_MARKER_APP1 && payload.size > PXL_EXIF_PREFIX_SIZE &&
            memcmp(payload.data, PXL_EXIF_PREFIX, PXL_EXIF_PREFIX_SIZE) == 0)
            return (pxl_bytes){payload.data + PXL_EXIF_PREFIX_SIZE,
                               payload.size - PXL_EXIF_PREFIX_SIZE};
    }
    return (pxl_bytes){0};
}

/* 0 outside the data. */
static uint32_t get(const tiff *exif, uint64_t offset, unsigned size)
{
    uint32_t value = 0;
    for (unsigned i = 0; i < size && offset + size <= exif->size; i++)
        value = value << 8 | exif->data[offset + (exif->big_endian ? i : size - 1 - i)];
    return value;
}

static void put(const tiff *exif, uint64_t offset, unsigned size, uint32_t value)
{
    for (unsigned i = 0; i < size && offset + size <= exif->size; i++)
        exif->data[offset + (exif->big_endian ? size - 1 - i : i)] = (uint8_t)(value >> 8 * i);
}

static uint64_t directory_end(const tiff *exif, uint64_t directory)
{
    return directory + 2 + (uint64_t)get(exif, directory, 2) * ENTRY_SIZE;
}

/* The offset of an entry that lies wholly within the data, or 0. */
static uint64_t find_entry(const tiff *exif, uint64_t directory, unsigned tag)
{
    const uint64_t end = pxl_min(directory_end(exif, directory), exif->size);
    for (uint64_t entry = directory + 2; entry + ENTRY_SIZE <= end; entry += ENTRY_SIZE)
        if (get(exif, entry, 2) == tag)
            return entry;
    return 0;
}

static void swap_recorded_sides(const tiff *exif, uint64_t first_directory)
{
    const uint64_t pointer = find_entry(exif, first_directory, TAG_EXIF_DIRECTORY);
    if (!pointer)
        return;
    const uint64_t directory = get(exif, pointer + ENTRY_VALUE, 4);
    const uint64_t width = find_entry(exif, directory, TAG_WIDTH);
    const uint64_t height = find_entry(exif, directory, TAG_HEIGHT);
    for (unsigned i = ENTRY_TYPE; width && height && i < ENTRY_SIZE; i++) {
        const uint8_t byte = exif->data[width + i];
        exif->data[width + i] = exif->data[height + i];
        exif->data[height + i] = byte;
    }
}

/* XMP repeats the orientation, as an attribute or an element. */
static void reset_xmp_orientation(const pxl_jpeg_marker *marker)
{
    static const char *const forms[] = {"tiff:Orientation=\"", "tiff:Orientation='",
                                        "<tiff:Orientation>"};
    for (size_t i = 0; marker->code == PXL_MARKER_APP1 && i < PXL_COUNT(forms); i++) {
        const size_t length = strlen(forms[i]);
        uint8_t *found = memmem(marker->payload.data, marker->payload.size, forms[i], length);
        if (found && found + length < marker->payload.data + marker->payload.size)
            found[length] = '1';
    }
}

unsigned pxl_metadata_take_orientation(pxl_photo_metadata *metadata)
{
    const pxl_bytes bytes = pxl_metadata_exif(metadata);
    if (bytes.size < 8)
        return 1;
    const tiff exif = {(uint8_t *)bytes.data, bytes.size, bytes.data[0] == 'M'};
    const uint64_t directory = get(&exif, 4, 4);
    const uint64_t entry = find_entry(&exif, directory, TAG_ORIENTATION);
    if (get(&exif, 2, 2) != 42 || !entry)
        return 1;
    const unsigned size = get(&exif, entry + ENTRY_TYPE, 2) == TYPE_LONG ? 4 : 2;
    const uint32_t orientation = get(&exif, entry + ENTRY_VALUE, size);
    if (orientation < 2 || orientation > 8)
        return 1;

    put(&exif, entry + ENTRY_VALUE, size, 1);
    /* The next directory is the thumbnail, which would now show on its side. */
    put(&exif, directory_end(&exif, directory), 4, 0);
    if (orientation >= 5)
        swap_recorded_sides(&exif, directory);
    for (size_t i = 0; i < metadata->marker_count; i++)
        reset_xmp_orientation(&metadata->markers[i]);
    return orientation;
}

static void record_side(const tiff *exif, uint64_t directory, unsigned tag, uint64_t side)
{
    const uint64_t entry = find_entry(exif, directory, tag);
    if (!entry)
        return;
    put(exif, entry + ENTRY_TYPE, 2, TYPE_LONG);
    put(exif, entry + ENTRY_VALUE, 4, (uint32_t)side);
}

/* Its bytes go too, since they would show what a crop or a blur was meant to hide. */
static void erase_thumbnail(const tiff *exif, uint64_t first_directory)
{
    const uint64_t link = directory_end(exif, first_directory);
    const uint64_t directory = get(exif, link, 4);
    const uint64_t start = directory ? find_entry(exif, directory, TAG_THUMBNAIL) : 0;
    const uint64_t length = directory ? find_entry(exif, directory, TAG_THUMBNAIL_BYTES) : 0;
    if (start && length) {
        const uint64_t offset = pxl_min(get(exif, start + ENTRY_VALUE, 4), exif->size);
        memset(exif->data + offset, 0,
               pxl_min(get(exif, length + ENTRY_VALUE, 4), exif->size - offset));
    }
    put(exif, link, 4, 0);
}

void pxl_metadata_note_edit(pxl_photo_metadata *metadata, uint64_t width, uint64_t height)
{
    const pxl_bytes bytes = pxl_metadata_exif(metadata);
    if (bytes.size < 8)
        return;
    const tiff exif = {(uint8_t *)bytes.data, bytes.size, bytes.data[0] == 'M'};
    const uint64_t first = get(&exif, 4, 4);
    if (get(&exif, 2, 2) != 42)
        return;
    erase_thumbnail(&exif, first);
    const uint64_t pointer = find_entry(&exif, first, TAG_EXIF_DIRECTORY);
    if (!pointer)
        return;
    record_side(&exif, get(&exif, pointer + ENTRY_VALUE, 4), TAG_WIDTH, width);
    record_side(&exif, get(&exif, pointer + ENTRY_VALUE, 4), TAG_HEIGHT, height);
}

static uint64_t mpf_attachment_bytes(const tiff *index)
{
    const uint64_t entry = find_entry(index, get(index, 4, 4), TAG_IMAGE_LIST);
    if (!entry)
        return UINT64_MAX;
    const uint64_t list = get(index, entry + ENTRY_VALUE, 4);
    const uint64_t list_end = pxl_min(list + get(index, entry + ENTRY_COUNT, 4), index->size);
    uint64_t start = UINT64_MAX;
    uint64_t end = 0;
    for (uint64_t image = list + IMAGE_ENTRY_SIZE; image < list_end; image += IMAGE_ENTRY_SIZE) {
        const uint64_t offset = get(index, image + IMAGE_OFFSET, 4);
        start = pxl_min(start, offset);
        end = pxl_max(end, offset + get(index, image + IMAGE_BYTES, 4));
    }
    return end - pxl_min(start, end);
}

/* Adds up the lengths of a container's items, which are attributes or elements. */
static uint64_t xmp_attachment_bytes(pxl_bytes xmp)
{
    static const char key[] = "Item:Length";
    const uint8_t *end = xmp.data + xmp.size;
    uint64_t sum = 0;
    for (const uint8_t *at = xmp.data; (at = memmem(at, end - at, key, strlen(key)));) {
        at += strlen(key);
        while (at < end && (*at == '=' || *at == '"' || *at == '\'' || *at == '>'))
            at++;
        uint64_t length = 0;
        for (; at < end && *at >= '0' && *at <= '9'; at++)
            length = pxl_add(pxl_multiply(length, 10), *at - '0');
        sum = pxl_add(sum, length);
    }
    return sum ? sum : UINT64_MAX;
}

uint64_t pxl_announced_attachment_bytes(uint32_t code, pxl_bytes payload)
{
    static const char mpf[] = "MPF";
    static const char container[] = "Container:Directory";
    if (code == PXL_MARKER_APP2 && payload.size >= sizeof mpf &&
        memcmp(payload.data, mpf, sizeof mpf) == 0) {
        tiff index = {(uint8_t *)payload.data + sizeof mpf, payload.size - sizeof mpf, false};
        index.big_endian = get(&index, 0, 1) == 'M';
        return mpf_attachment_bytes(&index);
    }
    if (code == PXL_MARKER_APP1 && memmem(payload.data, payload.size, container, strlen(container)))
        return xmp_attachment_bytes(payload);
    return 0;
}
