name: build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: ubuntu-24.04, gradle: ./gradlew }
          - { system: windows-2022, gradle: .\gradlew.bat }
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17, cache: gradle }
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
      - run: rustup default 1.95
      - run: ${{ matrix.gradle }} --no-daemon check

  jars:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17, cache: gradle }
      - run: rustup toolchain install 1.95 --profile minimal --target x86_64-pc-windows-gnu,aarch64-unknown-linux-gnu
      - run: rustup default 1.95
      - run: sudo apt-get update && sudo apt-get install --yes gcc-mingw-w64-x86-64-win32
      - run: ./gradlew --no-daemon dist -Ptargets=all
      - uses: actions/upload-artifact@v4
        with: { name: dist, path: build/dist }
