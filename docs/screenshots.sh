#!/usr/bin/env bash
# Takes the manual's pictures from the real window. It needs Xvfb, xdotool, ImageMagick and a python with helics.
# CLOCKSCOPE names a binary to use in place of a release build.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
if [ "${1:-}" != --inside ]; then
    [ -n "${CLOCKSCOPE:-}" ] || cargo build --release --manifest-path "$root/Cargo.toml"
    exec xvfb-run --auto-servernum --server-args='-screen 0 1440x900x24 -noreset' "$0" --inside
fi

clockscope=$(realpath "${CLOCKSCOPE:-$root/target/release/clockscope}")
XDG_DATA_HOME=$(mktemp -d)
export XDG_DATA_HOME
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$XDG_DATA_HOME"' EXIT
cd "$XDG_DATA_HOME"
cp "$root/tests/programs/federation.py" "$root/docs/plant.py" .

start() {
    rm -rf clockscope/recovery
    "$clockscope" "$@" &
    window=$(timeout 30 xdotool search --sync --onlyvisible --name Clockscope)
    xdotool windowmove "$window" 0 0 windowfocus "$window" mousemove 1439 899 sleep 3
}
keys() { for key in "$@"; do xdotool key "$key" sleep 0.4; done; }
click() { xdotool mousemove "$1" "$2" sleep 0.3 mousedown 1 sleep 0.2 mouseup 1 sleep 1; }
go() { xdotool key ctrl+k sleep 1.5 type "$1"; xdotool sleep 1 key Return sleep 1; }
shot() {
    xdotool mousemove 1439 899 sleep 1
    timeout 30 import -window "$window" miff:- | convert - -strip +dither -colors 255 "png8:$root/docs/images/$1.png"
}
stop() { kill %%; wait || true; }

start record --window --break 13s -- python plant.py
sleep 8
shot paused
stop

start example:key-press
sleep 10
keys Home n n n Right Right
shot requests
keys Home n x w w w w
shot why
keys x x
go "try strict"
sleep 2
keys g w
shot compare
stop

start example:two-models
keys ctrl+n
click 232 522
keys ctrl+a
xdotool type 8ms
keys Return
shot form
stop

start example:schedule-now --legacy-schedule-now on
sleep 10
keys ctrl+h
click 474 216
click 474 272
click 510 328
sleep 3
shot hunt
stop

"$clockscope" record -o slow.clockscope -- python federation.py off-path
start slow.clockscope
keys c
xdotool mousemove 800 300 sleep 0.3
keys w w
click 1305 340
click 107 846
shot recording
stop

"$clockscope" record -o hang.clockscope --stall-after 3s -- python federation.py hang --give-up 0 || true
start hang.clockscope
shot hang
stop
