# Builds and tries a wheel for each desktop, and attaches them to a draft release. It publishes to no package index.
# It has been checked with actionlint, and has not yet been run.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.95 --profile minimal --no-self-update && rustup default 1.95
      - run: python .ci/build_wheel.py
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y xvfb xdotool libxkbcommon-x11-0 libxcursor1 libxi6 libx11-xcb1 libgl1 libgl1-mesa-dri
          xvfb-run --auto-servernum python .ci/try_wheel.py target/wheels/*.whl
      - if: runner.os != 'Linux'
        run: python .ci/try_wheel.py target/wheels/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.system }}
          path: target/wheels/*.whl
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: wheel
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: wheels
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" wheels/*.whl --draft --verify-tag --title "Clockscope ${GITHUB_REF_NAME#v}"
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
