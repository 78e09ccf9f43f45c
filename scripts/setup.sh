# Sourced by `demo` and `test`, from the top of the checkout.

# Install the checkout into .venv, with these further arguments for the installer.
install_project() {
    [ -x .venv/bin/uv ] || { make_venv && .venv/bin/python -m pip install --quiet uv; }
    .venv/bin/uv pip install --quiet --python .venv/bin/python --editable . "$@"
    export PATH="$PWD/.venv/bin:$PATH"
}

make_venv() {
    python3 -c "import ensurepip" 2>/dev/null || install_system_packages python3 python3-venv
    python3 -m venv .venv
}

# What Qt and OpenGL need on Debian and Ubuntu. macOS and Windows have it already.
install_qt_libraries() {
    install_system_packages fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 \
        libgl1-mesa-dri libglib2.0-0 libglx-mesa0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 \
        libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xinerama0 \
        libxkbcommon-x11-0 "$@"
}

install_system_packages() {
    command -v apt-get >/dev/null || return 0
    local plan sudo=""
    plan=$(apt-get install --simulate --no-upgrade "$@" 2>/dev/null) &&
        ! grep -q '^Inst' <<<"$plan" && return 0
    [ "$(id -u)" = 0 ] || sudo=sudo
    echo "Installing system packages: $*" >&2
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-upgrade "$@" >/dev/null
}
