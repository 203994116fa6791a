#include "fuzz.h"

#include "io/metadata.h"

void make_seeds(void)
{
    add_seed(LITERAL("MM\0*\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1\0\6\0\0\0\0\0\0"
                     "tiff:Orientation=\"6\" <tiff:Orientation>6"));
    add_seed(LITERAL("MM\0*\0\0\0\x08\0\1\xB0\x02\0\7\0\0\0\x20\0\0\0\x16"
                     "Container:Directory Item:Length=\"12\""));
    add_seed(LITERAL("II*\0\x08\0\0\0\2\0"
                     "\x12\x01\4\0\1\0\0\0\x08\0\0\0"
                     "\x69\x87\4\0\1\0\0\0\x26\0\0\0"
                     "\x44\0\0\0\2\0"
                     "\x02\xA0\3\0\1\0\0\0\x10\0\0\0"
                     "\x03\xA0\4\0\1\0\0\0\x08\0\0\0"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const pxl_bytes prefix = {(const uint8_t *)PXL_EXIF_PREFIX, PXL_EXIF_PREFIX_SIZE};
    pxl_photo_metadata metadata = {0};
    CHECK(pxl_metadata_add(&metadata, PXL_MARKER_APP1, prefix, (pxl_bytes){data, size}) == PXL_OK);
    CHECK(pxl_metadata_set_profile(&metadata, (pxl_bytes){data, size}) == PXL_OK);
    const unsigned orientation = pxl_metadata_take_orientation(&metadata);
    CHECK(orientation >= 1 && orientation <= 8);
    pxl_metadata_note_edit(&metadata, 70000, size);
    CHECK(pxl_metadata_profile_for(&metadata, size % 2).size <= size);
    CHECK(pxl_metadata_add(&metadata, PXL_MARKER_APP2, LITERAL("MPF\0"), (pxl_bytes){data, size}) ==
          PXL_OK);
    for (size_t i = 0; i < metadata.marker_count; i++)
        pxl_announced_attachment_bytes(metadata.markers[i].code, metadata.markers[i].payload);
    pxl_metadata_clear(&metadata);
    return 0;
}
