#!/usr/bin/env bash
# Takes the manual's pictures from the real window. It needs Xvfb, xdotool and ImageMagick.
set -euo pipefail
cd "$(dirname "$0")/.."
if [ "${1:-}" != --inside ]; then
    cargo build --release
    exec xvfb-run --auto-servernum --server-args='-screen 0 1440x900x24 -noreset' docs/screenshots.sh --inside
fi

XDG_DATA_HOME=$(mktemp -d)
export XDG_DATA_HOME
trap 'kill $(jobs -p) 2>/dev/null; rm -rf "$XDG_DATA_HOME"' EXIT

start() {
    rm -rf "$XDG_DATA_HOME/clockscope/recovery"
    target/release/clockscope "$@" &
    window=$(timeout 30 xdotool search --sync --onlyvisible --name Clockscope)
    xdotool windowmove "$window" 0 0 windowfocus "$window" sleep 1
}
keys() { for key in "$@"; do xdotool key "$key" sleep 0.3; done; }
click() { xdotool mousemove "$1" "$2" sleep 0.3 click 1 sleep 1; }
shot() {
    xdotool mousemove 1439 899 sleep 1
    timeout 30 import -window "$window" miff:- | convert - -strip +dither -colors 255 "png8:docs/images/$1.png"
}
stop() { kill %%; wait || true; }

# The first start shows a banner, and quitting remembers that it has.
start example:two-models
keys ctrl+q
wait

start example:key-press
sleep 9
keys Home n n n
shot window
keys Home n x w w w w
shot why
keys x x End f
click 50 372
keys g w
shot compare
stop

start example:schedule-now --legacy-schedule-now on
sleep 6
keys ctrl+h
click 474 161
click 474 217
click 510 272
shot hunt
stop

start example:owned-clock
keys ctrl+e
sleep 6
click 400 291
keys End
xdotool type ' latncy: "1ms",'
shot editor
stop

start tests/samples/multirate.txt
shot helics
stop
