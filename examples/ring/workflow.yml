# Copy this to .github/workflows/models.yml. It expects Fencepost as a submodule in
# third_party/fencepost, and a CMake target called `models`.
name: models

on: [push, pull_request]

permissions:
  contents: read

jobs:
  models:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # A ledger of unmodified code names its compiler: use the one that wrote yours.
    container: debian:12
    steps:
      - name: Install packages
        run: |
          apt-get update
          apt-get install -y ca-certificates git g++ cmake make relacy-dev libboost-context-dev \
            libfmt-dev libcli11-dev nlohmann-json3-dev libzydis-dev libdw-dev
      - uses: actions/checkout@v7
        with:
          submodules: true
      - name: Install Fencepost (not needed with add_subdirectory or FetchContent)
        run: |
          cmake -S third_party/fencepost -B /tmp/fencepost -DFENCEPOST_BUILD_TESTS=OFF \
            -DFENCEPOST_BUILD_PROGRAMS=OFF
          cmake --build /tmp/fencepost --parallel "$(nproc)"
          cmake --install /tmp/fencepost
      - run: cmake -B build && cmake --build build --parallel "$(nproc)"
      - run: ctest --test-dir build --output-on-failure --no-tests=error
      - run: cmake --build build --target models_check_proofs
