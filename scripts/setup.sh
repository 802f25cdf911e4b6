# shellcheck shell=bash
# The set-up that the scripts share. Each step is quick once it has been done.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
venv="$PWD/build/venv"
export PATH="$venv/bin:$PATH"
export PYTHONPATH="$PWD/build/release/python"
export CCACHE_BASEDIR="$PWD"
export PYTHONPYCACHEPREFIX="$PWD/build/pycache"
# shellcheck disable=SC2034 # The scripts use it.
test_packages=(pytest ml_dtypes pandas scipy scikit-image "dask[array,distributed]" xarray h5py nanoarrow polars pyarrow
  astropy pint netCDF4 nibabel)
# shellcheck disable=SC2034
framework_packages=(torch jax onnx onnxscript onnxruntime transformers)

say() { printf '\n== %s\n' "$*" >&2; }

# Installs the Debian packages that are missing, or names them where it cannot.
system_packages() {
  local package missing=() root=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || root=(sudo)
  if ! command -v apt-get >/dev/null || ! "${root[@]}" true 2>/dev/null; then
    say "Going on without installing these Debian packages, or their equivalents: ${missing[*]}"
    return
  fi
  say "Installing ${missing[*]}"
  "${root[@]}" apt-get update -qq
  "${root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

python_packages() {
  local stamp
  stamp="$venv/installed-$(cksum <<<"$*" | cut -d ' ' -f 1)"
  [[ -e $stamp ]] && return
  if [[ ! -x $venv/bin/pip ]]; then
    system_packages python3-dev python3-venv
    python3 -m venv "$venv"
  fi
  say "Installing $*"
  pip install --quiet --disable-pip-version-check "$@"
  touch "$stamp"
}

# build NAME [CMake options] -- TARGETS: builds in build/NAME. $project may name another CMake project.
build() {
  local directory="build/$1" options=()
  shift
  while [[ $1 != -- ]]; do
    options+=("$1")
    shift
  done
  shift
  system_packages g++ ccache libhwy-dev ocl-icd-opencl-dev libegl-dev libgles-dev
  python_packages cmake ninja
  command -v ccache >/dev/null && options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
  say "Building $* in $directory"
  cmake -S "${project:-.}" -B "$directory" -G Ninja --log-level=WARNING -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
    -DARGPEAK_CUDA_GENERATIONS=90 "${options[@]}" >/dev/null
  cmake --build "$directory" --parallel "$(nproc)" --target "$@"
}

# OpenCL and OpenGL ES on the CPU.
software_devices() {
  system_packages pocl-opencl-icd libegl-mesa0 libgl1-mesa-dri
  # Else PoCL compiles a kernel again for each size of group.
  export POCL_WORK_GROUP_SPECIALIZATION=0
}

# Runs each argument as a command, a core's worth at a time. It fails if any does.
side_by_side() {
  printf '%s\0' "$@" | OMP_WAIT_POLICY=passive xargs -0 -n 1 -P "$(nproc)" bash -c
}

# The same in build/release, which also holds the Python package.
build_release() {
  python_packages numpy nanobind
  build release -DARGPEAK_PYTHON=ON -DPython_EXECUTABLE="$venv/bin/python" "$@" _native
}

# build_sanitized all|native TARGET: Clang's build with ASan, UBSan, assertions and the fuzzer's
# coverage, in $sanitized. This machine's best instruction set alone compiles far faster than all.
build_sanitized() {
  system_packages clang-19 libclang-rt-19-dev libomp-19-dev libgtest-dev libgmock-dev libdlpack-dev
  local flags="-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all"
  flags+=" -fsanitize-coverage=inline-8bit-counters,pc-table"
  sanitized=build/sanitize
  if [[ $1 == native ]]; then
    sanitized+=-native
    # Marking the scope of every inlined vector would triple the time to compile the kernels.
    flags+=" -march=native -DHWY_COMPILE_ONLY_STATIC -fno-sanitize-address-use-after-scope"
  fi
  build "${sanitized#build/}" -DARGPEAK_TESTS=ON -DARGPEAK_CUDA=OFF -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_CXX_FLAGS="$flags" -- "$2"
}

# under_oclgrind FILTER: one case in 40 of those tests, in the simulator that finds races and bad
# accesses.
under_oclgrind() {
  system_packages oclgrind
  build_release -DARGPEAK_TESTS=ON -- argpeak_tests
  # It reports only to its log. Its launcher would not reach a driver that is loaded at run time.
  local log=build/oclgrind.log
  rm -f "$log"
  OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so OCLGRIND_LOG="$log" OCLGRIND_DATA_RACES=1 \
    OCLGRIND_UNIFORM_WRITES=1 ARGPEAK_TEST_DEVICES=opencl:0 ARGPEAK_TEST_ONE_CASE_IN=40 \
    build/release/tests/cpp/argpeak_tests --gtest_brief=1 --gtest_filter="$1"
  if [[ ! -e $log || -s $log ]]; then
    head -n 60 "$log"
    return 1
  fi
}

# build_web TARGETS: the WebAssembly module is wasm. With the package and the page, in build/web/site.
build_web() {
  system_packages emscripten node-typescript
  # Debian's Emscripten finds its JavaScript tools only through this.
  export NODE_PATH=/usr/share/nodejs
  build web -DCMAKE_TOOLCHAIN_FILE=/usr/share/emscripten/cmake/Modules/Platform/Emscripten.cmake -- "$@"
  tsc --project web
}

# The cross compiler for Arm, its libraries and its emulator. It sets $for_arm to the CMake options.
arm_toolchain() {
  system_packages g++-aarch64-linux-gnu qemu-user
  local arm="$PWD/build/arm64" package
  if [[ ! -d $arm/usr ]]; then
    # Debian's arm64 libraries are unpacked here, so the system's package lists stay as they are.
    mkdir -p "$arm/lists/partial"
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64
      -o Dir::State::Lists="$arm/lists" -o Dir::Cache="$arm" -o APT::Sandbox::User="$(id -un)")
    (cd "$arm" && "${apt[@]}" update && "${apt[@]}" download libhwy1 libhwy-dev libgtest-dev libgmock-dev)
    for package in "$arm"/*.deb; do dpkg -x "$package" "$arm"; done
  fi
  # shellcheck disable=SC2034 # The scripts use it.
  for_arm=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64
    -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_PREFIX_PATH="$arm/usr")
}

# Debian's source of Highway, for builds that cannot use its library. It sets $own_highway to the CMake
# options that compile it in.
highway_source() {
  local folder="$PWD/build/highway-source"
  if [[ ! -e $folder/highway.tar.gz ]]; then
    mkdir -p "$folder/lists/partial"
    # shellcheck disable=SC2016 # These are apt's own variables.
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' | sort -u >"$folder/sources.list"
    local apt=(apt-get -qq -o Dir::Etc::SourceList="$folder/sources.list" -o Dir::Etc::SourceParts=-
      -o Dir::State::Lists="$folder/lists" -o Dir::Cache="$folder" -o APT::Sandbox::User="$(id -un)")
    (cd "$folder" && "${apt[@]}" update && "${apt[@]}" source --tar-only highway >/dev/null)
    mv "$folder"/highway_*.orig.tar.gz "$folder/highway.tar.gz"
  fi
  # shellcheck disable=SC2034 # The scripts use it.
  own_highway=(-DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON -DARGPEAK_HIGHWAY_URL="file://$folder/highway.tar.gz")
}
