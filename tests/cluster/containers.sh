#!/usr/bin/env bash
# Builds each container from the committed files, and runs the demo in it. It needs root and apptainer, and no
# registry: debootstrap makes the base. Arguments choose among Dockerfile, Dockerfile.cuda and slidemill.def.
set -euo pipefail
cd "$(dirname "$0")/../.."
(($# > 0)) || set -- Dockerfile Dockerfile.cuda slidemill.def
scripts/packages.sh containers

work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
mkdir "$work/source" "$work/out"
git archive HEAD | tar -x -C "$work/source"
debootstrap --variant=minbase bookworm "$work/base" >/dev/null
# The base trusts what this machine trusts, for a network with a proxy.
mkdir -p "$work/base/usr/local/share"
cp -r /usr/local/share/ca-certificates "$work/base/usr/local/share/"

export BUILDAH_ISOLATION=chroot
buildah=(buildah --root "$work/images" --storage-driver vfs)
base=$("${buildah[@]}" from scratch)
"${buildah[@]}" add --quiet "$base" "$work/base" /
"${buildah[@]}" commit --quiet --rm "$base" docker.io/library/debian:12
"${buildah[@]}" tag docker.io/library/debian:12 docker.io/library/debian:12-slim

# The builds share the compiler's cache.
cache=${CONTAINER_CCACHE:-$work/ccache}
mkdir -p "$cache" "$work/base/root/.cache/ccache"
cd "$work/source"
for recipe in "$@"; do
  if [[ $recipe == *.def ]]; then
    apptainer build --bind "$cache:/root/.cache/ccache" --build-arg BOOTSTRAP=localimage --build-arg "BASE=$work/base" \
      "$work/slidemill.sif" "docker/$recipe"
    apptainer run --bind "$work/out:/mnt" "$work/slidemill.sif" demo -o "/mnt/$recipe"
  else
    "${buildah[@]}" build --pull=never --volume "$cache:/root/.cache/ccache" --file "docker/$recipe" --tag slidemill .
    container=$("${buildah[@]}" from --pull=never slidemill)
    "${buildah[@]}" run --volume "$work/out:/mnt" "$container" slidemill demo -o "/mnt/$recipe"
    "${buildah[@]}" run "$container" slidemill devices
  fi
  grep --quiet '^demo,.*,ok,' "$work/out/$recipe/slides.csv"
  echo "The demo has run in the container of $recipe."
done
