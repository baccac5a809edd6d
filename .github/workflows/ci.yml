name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: 0
  RUST_VERSION: 1.95.0

jobs:
  linux:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        script: [scripts/test, scripts/lint --all, scripts/check-installs, fuzz/check]
    steps:
      - uses: actions/checkout@v4
      - run: rustup default ${{ env.RUST_VERSION }}
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ strategy.job-index }}
      - run: ${{ matrix.script }}

  windows:
    runs-on: windows-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup default ${{ env.RUST_VERSION }}
      - uses: Swatinem/rust-cache@v2
      # The runner's own driver offers only OpenGL 1.1.
      - uses: ssciwr/setup-mesa-dist-win@v3
      - run: cargo test --locked --no-fail-fast
        env:
          GALLIUM_DRIVER: llvmpipe

  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup default ${{ env.RUST_VERSION }}
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --locked --no-fail-fast

  deb:
    if: github.ref_type == 'tag'
    # The .deb needs the glibc that it was built with, so an older system serves more users.
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup default ${{ env.RUST_VERSION }}
      - uses: Swatinem/rust-cache@v2
      - name: Check that the tag names the version
        run: test "$GITHUB_REF_NAME" = "v$(cargo pkgid | sed 's/.*[#@]//')"
      - run: scripts/check-deb "$(scripts/build-deb)"
      - uses: actions/upload-artifact@v4
        with:
          name: deb
          path: target/meshlens_*.deb
          if-no-files-found: error

  zip:
    if: github.ref_type == 'tag'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup default ${{ env.RUST_VERSION }}
      - uses: Swatinem/rust-cache@v2
      - run: scripts/check-zip
      - uses: actions/upload-artifact@v4
        with:
          name: zip
          path: target/meshlens-*.zip
          if-no-files-found: error

  release:
    needs: [linux, deb, zip]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes ./*.deb ./*.zip
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
