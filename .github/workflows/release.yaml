name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yaml

  release:
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      packages: write
      # For keyless signing.
      id-token: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: azure/setup-helm@v4
      - uses: sigstore/cosign-installer@v3
      - uses: docker/setup-buildx-action@v3

      - name: Name the release
        id: name
        run: |
          version=$(node --print "require('./package.json').version")
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "The tag is $GITHUB_REF_NAME, but package.json says $version." >&2
            exit 1
          fi
          echo "version=$version" >> "$GITHUB_OUTPUT"
          echo "image=ghcr.io/${GITHUB_REPOSITORY,,}" >> "$GITHUB_OUTPUT"

      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}

      - name: Build and push the image
        id: image
        uses: docker/build-push-action@v6
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          push: true
          tags: ${{ steps.name.outputs.image }}:${{ steps.name.outputs.version }}
          provenance: mode=max
          sbom: true

      - name: Sign the image and package the rest
        env:
          IMAGE: ${{ steps.name.outputs.image }}@${{ steps.image.outputs.digest }}
          VERSION: ${{ steps.name.outputs.version }}
        run: |
          mkdir release
          npm ci
          # A scan of the image cannot see inside the bundles, so their libraries are listed from the lock file.
          npm sbom --sbom-format spdx --omit dev > release/libraries.spdx.json
          cosign sign --yes --recursive "$IMAGE"
          cosign attest --yes --type spdxjson --predicate release/libraries.spdx.json "$IMAGE"
          npm pack --pack-destination release
          node dist/brupop.js manifests --image "$IMAGE" > release/brupop.yaml
          yq --inplace '.image = strenv(IMAGE)' deploy/charts/bottlerocket-update-operator/values.yaml
          helm package deploy/charts/* --version "$VERSION" --app-version "$VERSION" --destination release

      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" release/* --verify-tag --generate-notes
