name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions: {}

jobs:
  binary:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, extension: .exe }
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    defaults:
      run:
        shell: bash
    env:
      ASSET: dist/testmend-${{ matrix.target }}${{ matrix.extension }}
      TARGET: ${{ matrix.target }}
      TESTMEND_HOME_REPOSITORY: ${{ github.repository }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal --target "$TARGET" && rustup override set 1.95
      - name: Build a static binary
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq && sudo apt-get install -qq musl-tools
          CC=musl-gcc scripts/build-static "$ASSET"
      - name: Build
        if: runner.os != 'Linux'
        env:
          EXTENSION: ${{ matrix.extension }}
          # Git Bash's Perl cannot configure OpenSSL.
          OPENSSL_SRC_PERL: ${{ runner.os == 'Windows' && 'C:/Strawberry/perl/bin/perl.exe' || 'perl' }}
        run: |
          cargo build --locked --release --target "$TARGET"
          mkdir dist && cp "target/$TARGET/release/testmend$EXTENSION" "$ASSET"
      - name: Check the version against the tag
        run: test "$("$ASSET" --version)" = "testmend ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v7
        with:
          name: binary-${{ matrix.target }}
          path: dist/

  publish:
    needs: binary
    runs-on: ubuntu-24.04
    permissions:
      contents: write # The release.
      packages: write # The images.
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: binary-*
          merge-multiple: true
          path: assets
      - name: Push the images
        run: |
          mkdir dist
          cp assets/testmend-x86_64-unknown-linux-musl dist/testmend-amd64
          cp assets/testmend-aarch64-unknown-linux-musl dist/testmend-arm64
          image=ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx create --use
          build=(docker buildx build --push --platform "linux/amd64,linux/arm64" --build-arg BINARY=prebuilt)
          "${build[@]}" --tag "$image" .
          "${build[@]}" --tag "$image-playwright" --target playwright .
      - name: Publish the binaries and their checksums
        working-directory: assets
        run: |
          git rev-parse HEAD >COMMIT
          sha256sum testmend-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes testmend-* COMMIT SHA256SUMS
