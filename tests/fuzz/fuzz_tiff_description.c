/* The parsers of ImageJ's, OME's and tifffile's descriptions. */
#include "fuzz.h"

#include "base/checked.h"
#include "io/tiff/description.h"

#include <math.h>
#include <string.h>

#define PAGES 12

void make_seeds(void)
{
    add_seed(LITERAL("ImageJ=1.54f\nimages=12\nchannels=2\nslices=3\nframes=2\norder=zct\n"
                     "unit=\\u00B5m\nzunit=nm\nspacing=-2.5E1\nfinterval=3\ntunit=min\n"
                     "pixlane_kind=mask\npixlane_x=0.5\n"));
    add_seed(
        LITERAL("{\"a\": {\"b\": \"\\\"\"}, \"shape\": [2, 3, 1, 2, 5, 6], \"axes\": \"TQICYX\","
                " \"truncated\": true, \"unit\": \"\xC2\xB5m\", \"spacing\": 2}"));
    add_seed(LITERAL("shape=(3,4,5,6)"));
    add_seed(LITERAL("<?xml?><!-- a --><OME UUID='a'><Image><Pixels DimensionOrder=\"XYZTC\" "
                     "SizeX=\"6\" SizeY=\"5\" SizeC=\"2\" SizeZ=\"3\" SizeT=\"4\" PhysicalSizeX="
                     "\"2\" PhysicalSizeXUnit=\"&#xB5;m\" PhysicalSizeZ=\"1\" TimeIncrement=\"2\">"
                     "<TiffData FirstC=\"1\" IFD=\"0\" PlaneCount=\"12\"><UUID FileName=\"a.tif\">a"
                     "</UUID></TiffData><TiffData FirstZ=\"0\" FirstT=\"0\"><UUID>b</UUID>"
                     "</TiffData></Pixels></Image><![CDATA[<]]></OME>"));
    add_seed(LITERAL("<o:OME ><o:Pixels DimensionOrder='XYCZT' SizeX='6' SizeY='5' SizeC='3' "
                     "SizeZ='2' SizeT='2'/></o:OME>"));
}

/* Every plane is a page of its own, which is what the reader relies on. */
static void check_planes(const pxl_tiff_description *description)
{
    const uint64_t count = pxl_tiff_page_count(description);
    uint64_t last = 0;
    CHECK(count > 0);
    for (unsigned axis = 0; axis < PXL_TIFF_AXES; axis++)
        last += (description->counts[axis] - 1) * description->strides[axis];
    CHECK(count == PXL_TOO_BIG || last == count - 1);
    for (uint64_t i = 0; description->directories && i < count; i++)
        CHECK(description->directories[i] < PAGES);
}

/* What we write of it must read back the same. */
static void check_round_trip(const pxl_tiff_description *description)
{
    const pxl_tiff_outline outline = {6, 5, 1, .pages = PAGES, .is_ours = true};
    char text[PXL_IMAGEJ_TEXT_SIZE];
    pxl_tiff_description again = {0};
    pxl_imagej_compose(description, false, text);
    CHECK(pxl_tiff_describe(text, &outline, &again) == PXL_OK);
    for (unsigned axis = 0; axis < 3; axis++) {
        CHECK(again.counts[axis] == description->counts[axis]);
        CHECK(again.pixel_size[axis] == description->pixel_size[axis]);
        CHECK(isfinite(again.pixel_size[axis]) && again.pixel_size[axis] >= 0);
    }
    CHECK(again.kind == description->kind);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size);
    for (unsigned form = 0; form < 3; form++) {
        const pxl_tiff_outline outline = {.width = 6,
                                          .height = 5,
                                          .samples = form ? 3 : 1,
                                          .separate = form == 2,
                                          .is_color = form > 0,
                                          .pages = PAGES,
                                          .directories = PAGES,
                                          .is_ours = form == 0,
                                          .file_name = "a.tif"};
        pxl_tiff_description description = {0};
        const pxl_status status = pxl_tiff_describe(text, &outline, &description);
        CHECK(status == PXL_OK || status == PXL_ERROR_DATA || status == PXL_ERROR_UNSUPPORTED);
        CHECK(memchr(description.unit, 0, sizeof description.unit));
        if (status == PXL_OK)
            check_planes(&description);
        if (status == PXL_OK && pxl_tiff_page_count(&description) <= UINT32_MAX)
            check_round_trip(&description);
        free(description.directories);
    }
    free(text);
    return 0;
}
