name: Prepare cargo-dist
description: Installs cargo-dist, and tells it the address of the repository that it runs in
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        version=$(sed -n 's/^cargo-dist-version = "\(.*\)".*/\1/p' dist-workspace.toml)
        cargo install --locked --debug cargo-dist --version "$version"
        address="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" perl -pi -e \
          '$_ .= qq(repository = "$ENV{address}"\nhomepage = "$ENV{address}"\n) if /^\[package\]/' crates/cli/Cargo.toml
