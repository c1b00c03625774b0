# shellcheck shell=bash
# Source this with the build folder. It installs a worker, and nothing else of Gantry, in a folder
# that distccd can still reach after it has given up root's rights.
farm=$(mktemp -d -p /tmp)
chmod 777 "$farm"
(cd "$1" && cp -L --parents -t "$farm" driver/gantry-worker "$(find -L lib* -name confine.so | head -n 1)")
export DISTCC_DIR=$PWD/distcc
mkdir "$DISTCC_DIR"

close_farm() {
    find "$farm" -name '*.pid' -exec xargs -a {} kill ';'
    rm -rf "$farm"
}
trap close_farm EXIT

free_port() {
    python3 -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1])'
}
