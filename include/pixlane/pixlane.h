/* pixlane: images filtered, measured and encoded on a GPU or the CPU, with the same bytes on every
 * device. This header has all of libpixlane but cuda.h, gl.h and nvbuf.h. Files, video and cameras
 * are in libpixlane-io: see io.h, flow.h and camera.h.
 *
 * Rules that hold for every header:
 * - A call that can fail returns a pxl_status, and pxl_last_error() explains it. The library never
 *   prints, exits or aborts.
 * - A public struct begins with `struct_size`, which the caller sets to its sizeof, also when the
 *   library fills the struct. Zero is every other field's default. Structs grow only at the end,
 *   and the few small ones without `struct_size` never do.
 * - A destructor takes the handle's address, clears the handle, and accepts a null one.
 */
#ifndef PIXLANE_PIXLANE_H
#define PIXLANE_PIXLANE_H

#include <pixlane/device.h>
#include <pixlane/display.h>
#include <pixlane/image.h>
#include <pixlane/jpeg.h>
#include <pixlane/operations.h>
#include <pixlane/parts.h>
#include <pixlane/pipeline.h>
#include <pixlane/status.h>
#include <pixlane/table.h>
#include <pixlane/upload.h>

#endif
