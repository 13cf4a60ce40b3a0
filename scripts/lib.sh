# Sourced by the other scripts: the checkout's paths and its virtual environment.
# PYTHON overrides the interpreter, and VENV_DIRECTORY (an absolute path) overrides .venv.
root_directory=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache_directory=$root_directory/.cache
venv_directory=${VENV_DIRECTORY:-$root_directory/.venv}
bin_directory=$venv_directory/bin
project_python_version=$(<"$root_directory/.python-version")

exit_with_error() {
    echo "$*" >&2
    exit 1
}

# require_programs PROGRAM...: exit with the names of those that are not on PATH.
require_programs() {
    local program missing_programs=
    for program; do
        command -v "$program" >/dev/null || missing_programs+="${missing_programs:+, }$program"
    done
    [ -z "$missing_programs" ] ||
        exit_with_error "Not found on PATH: $missing_programs. Install and run $0 again."
}

# get_python_version PYTHON: print its major and minor version, or nothing if it does not run.
get_python_version() {
    "$1" -c 'import sys; print(*sys.version_info[:2], sep=".")' 2>/dev/null || true
}

# Print the major version of Node.js, or 0 if it is not installed.
get_node_version() {
    node -p 'parseInt(process.versions.node)' 2>/dev/null || echo 0
}

# Print the interpreter to use: $PYTHON, else the version in .python-version, else python3.
select_python() {
    if [ -n "${PYTHON:-}" ]; then
        echo "$PYTHON"
    elif [ -n "$(get_python_version "python$project_python_version")" ]; then
        echo "python$project_python_version"
    else
        echo python3
    fi
}

# Create the virtual environment, or rebuild it if it has another Python version.
ensure_venv() {
    local python python_version
    python=$(select_python)
    python_version=$(get_python_version "$python")
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 14))' 2>/dev/null ||
        exit_with_error "gitmeter requires Python 3.14 or later, but $python is" \
            "${python_version:-not installed}. Set PYTHON to a supported interpreter."
    if [ "$(get_python_version "$bin_directory/python")" != "$python_version" ]; then
        echo "Creating $venv_directory with Python $python_version" >&2
        "$python" -m venv --clear "$venv_directory"
    fi
}

install_packages() {
    "$bin_directory/python" -m pip install --quiet --disable-pip-version-check "$@" >&2
}

# install_project STAMP_NAME EXTRAS: install the checkout, unless pyproject.toml is unchanged.
install_project() {
    local stamp_path=$venv_directory/installed-$1
    ensure_venv
    if ! cmp -s "$root_directory/pyproject.toml" "$stamp_path"; then
        echo "Installing the $1 dependencies into $venv_directory" >&2
        install_packages --editable "$root_directory$2"
        cp "$root_directory/pyproject.toml" "$stamp_path"
    fi
}

install_runtime_dependencies() {
    install_project runtime ""
}

install_test_dependencies() {
    install_project test "[test]"
}

# install_npm_packages MANIFEST DIRECTORY: install a package.json, unless it is unchanged.
# The binaries come prebuilt in platform packages, so no install script has to run.
install_npm_packages() {
    local manifest_path=$1 directory=$2
    cmp -s "$manifest_path" "$directory/installed" && return
    echo "Installing ${manifest_path#"$root_directory"/} into $directory" >&2
    rm -rf "$directory"
    mkdir -p "$directory"
    cp "$manifest_path" "$directory/package.json"
    npm install --prefix "$directory" --cache "$directory/downloads" --include=optional \
        --ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel=error >&2
    rm -rf "$directory/downloads"
    cp "$manifest_path" "$directory/installed"
}
