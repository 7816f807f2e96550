# shellcheck shell=bash
# Works the studio on a screen and in a home of its own, and takes pictures of it.
# SIZE=1280x720 sets the window, and SCALE=2 the pixel density. Needs xvfb, xdotool and imagemagick.
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
bin=${CALOTYPE_BUILD_DIR:-$root/build}/bin
size=${SIZE:-1440x860}
scale=${SCALE:-1}
pixels=("$((${size%x*} * scale))" "$((${size#*x} * scale))")
studio=
window=

# Starts the script again there, with its arguments. A screen that reset between two studios would refuse a client.
on_own_screen() {
  [[ -n ${ON_OWN_SCREEN:-} ]] || ON_OWN_SCREEN=1 exec xvfb-run --auto-servernum \
    --server-args="-screen 0 ${pixels[0]}x${pixels[1]}x24 -dpi 96 -nolisten tcp -noreset" "$0" "$@"
}

# open_home [FOLDER]: the pictures go to FOLDER, or to docs/images. KEPT_HOME names a home that stays afterwards.
open_home() {
  out=$(realpath -m "${1:-$root/docs/images}")
  export HOME=${KEPT_HOME:-$(mktemp -d)}
  trap 'close_studio; [[ -n ${KEPT_HOME:-} ]] || rm -rf "$HOME"' EXIT
  export XDG_DATA_HOME=$HOME/.local/share XDG_CONFIG_HOME=$HOME/.config XDG_CACHE_HOME=$HOME/.cache XDG_RUNTIME_DIR=$HOME
  export QT_QPA_PLATFORM=xcb QT_QPA_PLATFORMTHEME=generic QT_SCALE_FACTOR=$scale DBUS_SESSION_BUS_ADDRESS=disabled:
  mkdir -p "$out" "$XDG_CONFIG_HOME/calotype" "$XDG_DATA_HOME/calotype/runs"
}

close_studio() {
  [[ -n $studio ]] || return 0
  kill "$studio"
  wait "$studio" || true
}

# start THEME [CONFIG_OR_RUN]
start() {
  close_studio
  printf '[General]\ntheme=%s\n' "$1" >"$XDG_CONFIG_HOME/calotype/studio.conf"
  "$bin/calotype-studio" "${@:2}" &
  studio=$!
  window=$(timeout 60 xdotool search --all --sync --onlyvisible --pid "$studio" --name '^Calotype Studio$')
  xdotool windowmove "$window" 0 0 windowsize "$window" "${pixels[@]}" windowfocus --sync "$window" mousemove 0 0
  sleep 1
}

# Without a window manager, nothing gets the keys back from a dialog.
refocus() { xdotool windowfocus --sync "$window"; }

press() { (($# == 0)) || xdotool key --delay 200 "$@"; }

# shoot NAME [KEY...]: presses the keys, and takes the picture once it has stopped changing. Clips never stop.
shoot() {
  local file=$out/studio-$1.png before='' now=first tries=15
  press "${@:2}"
  while [[ $now != "$before" ]] && ((tries-- > 0)); do
    sleep 0.7
    before=$now
    import -window root -strip "$file"
    now=$(cksum <"$file")
  done
}
