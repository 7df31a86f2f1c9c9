name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { platform: linux-arm64, os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { platform: darwin-x64, os: macos-15, target: x86_64-apple-darwin }
          - { platform: darwin-arm64, os: macos-15, target: aarch64-apple-darwin }
          - { platform: win32-x64, os: windows-2022, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      # So that Windows needs no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v4
      # On Linux this builds in a container with glibc 2.17.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2014"
          rust-toolchain: stable
          args: --release --out wheels
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.platform }}
          path: wheels/*.whl

  # The archives and the npm package take their binaries from the wheels, so all three hold the same bytes.
  package:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: wheels
      - run: packaging/assemble wheels dist
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  smoke:
    needs: package
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2022]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: The wheel
        run: |
          pip install pytest
          pip install --no-index --find-links dist agy-conform
          pytest examples/pytest
          agy-conform run fake@latest
      - name: The npm package
        run: |
          npm install --no-save --prefix examples/node ./dist/agy-conform-*.tgz
          node --test examples/node/wrapper.test.mjs
      - name: The archive, under Windows PowerShell 5.1
        if: runner.os == 'Windows'
        shell: powershell
        run: |
          Expand-Archive (Get-Item dist\*-win32-x64.zip) 'un packed'
          packaging\smoke.ps1 -Program 'un packed\agy-conform.exe'

  draft:
    needs: smoke
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          test -e "dist/agy-conform-${GITHUB_REF_NAME#v}.tgz" || { echo "the tag is not the version in Cargo.toml"; exit 1; }
          gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes
