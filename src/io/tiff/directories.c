/* The directories go last, since only then is it known how many frames there are, and whether the
 * offsets need BigTIFF. libtiff is taken through writing each page, and told that its strip went
 * where those pixels are. */
#include "io/tiff/directories.h"

#include "base/pixel_bytes.h"
#include "io/tiff/handle.h"

#include <string.h>

/* More than any of ours takes in a classic TIFF, without its description and profile. */
#define DIRECTORY_BYTES 320

static void set_resolution(TIFF *tiff, const pxl_tiff_description *description)
{
    const double across = 1 / description->pixel_size[0];
    const double down = 1 / description->pixel_size[1];
    /* What a fraction of 32-bit numbers can hold. */
    const bool is_known = across > 1e-9 && across < 2e9 && down > 1e-9 && down < 2e9;
    const int unit = strcmp(description->unit, "inch") == 0 ? RESUNIT_INCH
                     : strcmp(description->unit, "cm") == 0 ? RESUNIT_CENTIMETER
                                                            : RESUNIT_NONE;
    TIFFSetField(tiff, TIFFTAG_XRESOLUTION, is_known ? across : 1.0);
    TIFFSetField(tiff, TIFFTAG_YRESOLUTION, is_known ? down : 1.0);
    TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, is_known ? unit : RESUNIT_NONE);
}

static void set_page(TIFF *tiff, const pxl_tiff_contents *contents)
{
    static const uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
    static const uint16_t sample_formats[] = {
        [PXL_SAMPLE_U8] = SAMPLEFORMAT_UINT, [PXL_SAMPLE_U16] = SAMPLEFORMAT_UINT,
        [PXL_SAMPLE_I16] = SAMPLEFORMAT_INT, [PXL_SAMPLE_U32] = SAMPLEFORMAT_UINT,
        [PXL_SAMPLE_I32] = SAMPLEFORMAT_INT, [PXL_SAMPLE_F32] = SAMPLEFORMAT_IEEEFP};
    const pxl_format_info *format = pxl_format_describe(contents->page.format);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, (uint32_t)contents->page.width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, (uint32_t)contents->page.height);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, (uint32_t)contents->page.height);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, format->component_count);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, format->bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, sample_formats[format->sample_type]);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 format->model == PXL_MODEL_RGB ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    if (format->has_alpha)
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha);
    set_resolution(tiff, &contents->description);
}

static void set_first_page(TIFF *tiff, const pxl_tiff_contents *contents)
{
    char text[PXL_IMAGEJ_TEXT_SIZE];
    pxl_imagej_compose(&contents->description, contents->page.format == PXL_FORMAT_RGB16, text);
    TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, text);
    TIFFSetField(tiff, TIFFTAG_SOFTWARE, PXL_TIFF_SOFTWARE);
    if (contents->profile.size > 0)
        TIFFSetField(tiff, TIFFTAG_ICCPROFILE, (uint32_t)contents->profile.size,
                     contents->profile.data);
}

static pxl_status write_failure(const pxl_output_file *file, const pxl_tiff_handle *handle)
{
    if (handle->error)
        return pxl_write_failure(file->path, handle->error);
    return PXL_FAIL(PXL_ERROR_IO, "cannot write %s as TIFF (%s)", file->path, handle->complaint);
}

static pxl_status write_pages(const pxl_output_file *file, pxl_tiff_handle *handle,
                              const pxl_tiff_contents *contents)
{
    const uint64_t page_bytes = pxl_pixel_bytes(&contents->page);
    for (uint64_t i = 0; i < pxl_tiff_page_count(&contents->description); i++) {
        PXL_TRY(pxl_cancel_check(&file->cancel));
        set_page(handle->tiff, contents);
        if (i == 0)
            set_first_page(handle->tiff, contents);
        uint8_t never_read = 0;
        handle->placed_at = PXL_TIFF_PIXELS_AT + i * page_bytes;
        const bool placed =
            TIFFWriteRawStrip(handle->tiff, 0, &never_read, (tmsize_t)page_bytes) > 0;
        handle->placed_at = 0;
        if (!placed || !TIFFWriteDirectory(handle->tiff) || handle->error || *handle->complaint)
            return write_failure(file, handle);
    }
    return PXL_OK;
}

pxl_status pxl_tiff_write_directories(const pxl_output_file *file,
                                      const pxl_tiff_contents *contents, uint64_t *added)
{
    const uint64_t pages = pxl_tiff_page_count(&contents->description);
    const uint64_t pixel_bytes = pages * pxl_pixel_bytes(&contents->page);
    pxl_tiff_handle handle = {.descriptor = file->descriptor,
                              .size = PXL_TIFF_PIXELS_AT + pixel_bytes};
    const bool is_big =
        handle.size + pages * DIRECTORY_BYTES + PXL_IMAGEJ_TEXT_SIZE + contents->profile.size >
        UINT32_MAX;
    const pxl_status status = pxl_tiff_open(&handle, is_big ? "wl8" : "wl")
                                  ? write_pages(file, &handle, contents)
                                  : write_failure(file, &handle);
    pxl_tiff_close(&handle);
    *added = handle.size - pixel_bytes;
    return status;
}
