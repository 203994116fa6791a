# OpenGL in the build, the tests, the benchmarks and the bundle. Sourced by ./dev.

GL_LOADERS=(libEGL.so.1 libOpenGL.so.0 libGLESv2.so.2 libGLdispatch.so.0)

want_for_gl_examples() {
    want pkg-config=pkg-config libepoxy-dev=epoxy/egl.h libegl1=libEGL.so.1 \
        libopengl0=libOpenGL.so.0 || echo "Without libepoxy and EGL, the OpenGL examples are left out."
}

want_for_gl_tests() {
    want libegl-mesa0=libEGL_mesa.so.0 'libgl1-mesa-dri=/usr/lib/*/dri/swrast_dri.so' \
        libgles2=libGLESv2.so.2 xvfb=Xvfb || echo "OpenGL tests that need Mesa or Xvfb will skip."
}

# race_gl FILTER [WRAPPER]...
race_gl() {
    [[ "OpenGL, 1080p" == *"$1"* && -x build/gl-race ]] || return 0
    "${@:2}" build/gl-race
}

# bundle_gl FOLDER: the programs, and libglvnd's loaders in a folder of their own. libepoxy comes
# with the other libraries that the tests link.
bundle_gl() {
    local loader
    [ -x build/gl-race ] || return 0
    mkdir -p "$1"/build/{examples,gl-lib}
    cp build/gl-race "$1/build"
    find build/examples -maxdepth 1 -type f -name 'egl_to_*' -executable \
        -exec cp -t "$1/build/examples" {} +
    for loader in "${GL_LOADERS[@]}"; do
        cp -L "$(cc -print-file-name="$loader")" "$1/build/gl-lib"
    done
}

# The loaders work only as a set, so a host that lacks any gets all of the bundle's.
lend_gl_loaders() {
    local loader
    [ -d build/gl-lib ] || return 0
    for loader in "${GL_LOADERS[@]}"; do
        has "$loader" && continue
        export LD_LIBRARY_PATH=$PWD/build/gl-lib:$LD_LIBRARY_PATH
        return
    done
}
