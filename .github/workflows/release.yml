# A tag such as v0.1.0 becomes a release. docs/install.md says what it holds.
name: Release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  build:
    strategy:
      matrix:
        include:
          # The oldest Ubuntu, as the binary needs the glibc that it was built on.
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2022 }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: ./.github/actions/dist
      - run: |
          dist build --tag "$GITHUB_REF_NAME" --artifacts local --target "$TARGET" --output-format json >manifest.json
          mv manifest.json "target/distrib/$TARGET-dist-manifest.json"
      - uses: actions/upload-artifact@v7
        with:
          name: build-${{ matrix.target }}
          path: |
            target/distrib/segue-cli-${{ matrix.target }}.*
            target/distrib/*-dist-manifest.json

  release:
    needs: [check, build]
    runs-on: ubuntu-22.04
    permissions:
      attestations: write
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: ./.github/actions/dist
      - uses: actions/download-artifact@v8
        with: { pattern: build-*, path: target/distrib, merge-multiple: true }
      - name: Make the installers, which hold each build's checksum
        run: |
          mkdir release
          dist build --tag "$GITHUB_REF_NAME" --artifacts global --output-format json >global.json
          mv global.json target/distrib/global-dist-manifest.json
          dist host --tag "$GITHUB_REF_NAME" --steps upload --steps release --output-format json >release/dist-manifest.json
          find target/distrib -maxdepth 1 -type f ! -name '*-dist-manifest.json' -exec cp {} release \;
      - name: Wrap each build as a wheel and an MCP bundle
        run: |
          for archive in release/segue-cli-*-*-*.{tar.gz,zip}; do
            target=$(basename "$archive" | sed -E 's/^segue-cli-//; s/\.(tar\.gz|zip)$//')
            mkdir -p "unpacked/$target"
            case $archive in
              *.zip) unzip -q "$archive" -d "unpacked/$target" ;;
              *) tar xzf "$archive" --strip-components=1 -C "unpacked/$target" ;;
            esac
            cargo xtask package "unpacked/$target"/segue* --target "$target" --out release
          done
      - uses: actions/attest@v4
        with: { subject-path: release/* }
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          jq -r .announcement_changelog release/dist-manifest.json >notes.md
          gh release create "$GITHUB_REF_NAME" release/* --verify-tag --notes-file notes.md \
            --prerelease="$(jq .announcement_is_prerelease release/dist-manifest.json)"

  homebrew:
    needs: release
    if: vars.HOMEBREW_TAP && !contains(github.ref_name, '-')
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v6
        with:
          repository: ${{ vars.HOMEBREW_TAP }}
          token: ${{ secrets.HOMEBREW_TAP_TOKEN }}
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release download "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --pattern segue.rb --dir Formula --clobber
          git add Formula/segue.rb
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" \
            commit -m "segue $GITHUB_REF_NAME"
          git push

  npm:
    needs: release
    if: vars.PUBLISH_NPM && !contains(github.ref_name, '-')
    runs-on: ubuntu-22.04
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/setup-node@v6
        with: { node-version: 24 }
      - env:
          GH_TOKEN: ${{ github.token }}
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          gh release download "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --pattern segue-cli-npm-package.tar.gz
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          npm publish --access public --provenance ./segue-cli-npm-package.tar.gz

  pypi:
    needs: release
    if: vars.PUBLISH_PYPI && !contains(github.ref_name, '-')
    runs-on: ubuntu-22.04
    permissions:
      contents: read
      id-token: write
    steps:
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release download "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --pattern '*.whl' --dir dist
      - uses: pypa/gh-action-pypi-publish@release/v1
