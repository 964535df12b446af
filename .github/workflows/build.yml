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
          - { system: ubuntu-24.04, jdk: temurin, gradle: ./gradlew }
          - { system: macos-15, jdk: temurin, gradle: ./gradlew }
          - { system: macos-15-intel, jdk: temurin, gradle: ./gradlew }
          - { system: windows-2022, jdk: temurin, gradle: .\gradlew.bat }
          - { system: windows-11-arm, jdk: microsoft, gradle: .\gradlew.bat }
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: "${{ matrix.jdk }}", java-version: 17, cache: gradle }
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
      - run: rustup default 1.95
      - run: ${{ matrix.gradle }} --no-daemon check

  alpine:
    runs-on: ubuntu-24.04
    container: rust:1.95-alpine
    steps:
      - run: apk add --no-cache git musl-dev openjdk17-jdk
      - run: rustup component add clippy rustfmt
      - uses: actions/checkout@v4
      - run: ./gradlew --no-daemon check

  jars:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17, cache: gradle }
      - run: rustup toolchain install 1.95 --profile minimal --component rust-src
      - run: rustup default 1.95
      - run: sudo apt-get update && sudo apt-get install --yes gcc-mingw-w64-x86-64-win32
      - run: ./gradlew --no-daemon dist -Ptargets=all
      - uses: actions/upload-artifact@v4
        with: { name: dist, path: build/dist }

  # The jobs above link with each system's own tools. These try the jars that are released.
  released:
    needs: jars
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2022, windows-11-arm]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/setup-java@v4
        with: { distribution: microsoft, java-version: 17 }
      - uses: actions/download-artifact@v4
        with: { name: dist }
      - run: java -jar zonda-cli.jar selftest --quick
      - if: runner.os == 'Linux'
        run: docker run --rm -v "$PWD:/dist" eclipse-temurin:21-jre-alpine java -jar /dist/zonda-cli.jar selftest --quick
