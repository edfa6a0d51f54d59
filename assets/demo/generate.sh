#!/bin/sh
# Rebuilds the demo's program and core. Needs an x86-64 machine whose kernel.core_pattern is "core".
set -eu
home=/opt/cairn-demo
work=$(mktemp -d /tmp/cairn.XXXX) # As long as $home, which replaces it in the core.
trap 'rm -rf "$work"' EXIT
(cd source && gcc -g -O2 -static -nostdlib -fno-stack-protector -Wl,--build-id -ffile-prefix-map="$PWD=$home" -o "$work/shop" shop.c start.c)
(cd "$work" && ulimit -c unlimited && env -i ./shop) || true
LC_ALL=C sed "s|$work|$home|g" "$work"/core* | gzip -9n >core.gz
install -m 644 "$work/shop" shop
