/* What a photograph carries beside its pixels. */
#ifndef PXL_IO_METADATA_H
#define PXL_IO_METADATA_H

#include <pixlane/jpeg.h>

/* What precedes EXIF's own data in a JPEG segment. */
#define PXL_EXIF_PREFIX "Exif\0"
#define PXL_EXIF_PREFIX_SIZE 6
#define PXL_MARKER_APP1 0xE1
#define PXL_MARKER_APP2 0xE2

/* Owns all that it points to. Zero is empty. */
typedef struct pxl_photo_metadata {
    pxl_bytes profile;
    pxl_jpeg_marker *markers; /* EXIF, XMP and the like, in the form that JPEG gives them */
    size_t marker_count;
    pxl_bytes jpeg; /* the whole of it, if a camera sent it so */
} pxl_photo_metadata;

void pxl_metadata_clear(pxl_photo_metadata *metadata);
pxl_status pxl_metadata_set_profile(pxl_photo_metadata *metadata, pxl_bytes profile);

/* Adds a segment made of `prefix` and then `payload`. */
pxl_status pxl_metadata_add(pxl_photo_metadata *metadata, uint32_t code, pxl_bytes prefix,
                            pxl_bytes payload);

/* The profile, or nothing if it is for another colour space than the file being written. */
pxl_bytes pxl_metadata_profile_for(const pxl_photo_metadata *metadata, bool gray);

/* The EXIF data without its prefix, or nothing. */
pxl_bytes pxl_metadata_exif(const pxl_photo_metadata *metadata);

/* Returns the EXIF orientation, 1 to 8, and rewrites the metadata to describe the upright image.
 * Damaged EXIF counts as upright, as it does in viewers. */
unsigned pxl_metadata_take_orientation(pxl_photo_metadata *metadata);

/* Rewrites EXIF for a picture that steps have changed: it gets this size, and no thumbnail. */
void pxl_metadata_note_edit(pxl_photo_metadata *metadata, uint64_t width, uint64_t height);

/* Cameras append previews, depth maps, gain maps and video, and announce them in an MPF or XMP
 * segment. Returns their bytes: 0 if this segment announces none, UINT64_MAX if it gives no size.
 */
uint64_t pxl_announced_attachment_bytes(uint32_t code, pxl_bytes payload);

#endif
