# Builds every installer. For a tag, it also drafts a release that holds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  bundle:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest Ubuntu with WebKitGTK 4.1, since a package needs the glibc that it was built with.
          - { name: linux, os: ubuntu-22.04, formats: deb rpm appimage }
          - { name: macos-arm64, os: macos-15, formats: dmg }
          - { name: macos-x64, os: macos-15-intel, formats: dmg }
          - { name: windows, os: windows-2025, formats: nsis }
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Install Rust
        run: |
          rustup toolchain install stable --profile minimal --target wasm32-unknown-unknown
          rustup default stable
      - name: Install what an AppImage needs
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y file libfuse2 librsvg2-dev xdg-utils
      - name: Build the installers
        run: npm run bundle -- ${{ matrix.formats }}
      - name: Try the command line
        env:
          COPPICE_HOME: ${{ runner.temp }}/home
        run: |
          coppice="$PWD/target/release/coppice"
          cd "$(mktemp -d)"
          echo kept > file.txt
          "$coppice" snapshot
          echo lost > file.txt
          "$coppice" rollback latest --yes
          grep -qx kept file.txt
          "$coppice" doctor
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          if-no-files-found: error
          path: |
            target/release/bundle/appimage/*.AppImage
            target/release/bundle/deb/*.deb
            target/release/bundle/dmg/*.dmg
            target/release/bundle/nsis/*.exe
            target/release/bundle/rpm/*.rpm

  draft:
    name: Draft the release
    if: github.ref_type == 'tag'
    needs: bundle
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: downloads
      - name: Upload the installers and their checksums
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          mkdir release
          find downloads -type f -exec mv -t release {} +
          cd release
          sha256sum -- * > ../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./* ../SHA256SUMS
