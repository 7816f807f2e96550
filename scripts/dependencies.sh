# shellcheck shell=bash disable=SC2034
# Installs what is missing, saying what. Sourced by the other scripts.

readonly LIBTORCH_VERSION=2.14.1
readonly RUFF_VERSION=0.17.8
readonly MYPY_PACKAGES=(mypy==1.15.0 mypy_extensions==1.0.0 typing_extensions==4.12.2 types-PyYAML==6.0.12.20241230)

readonly CORE_PACKAGES=(
  g++ cmake ninja-build pkg-config ccache mold ca-certificates
  nlohmann-json3-dev libyaml-cpp-dev libcli11-dev libxxhash-dev zlib1g-dev libutf8proc-dev libpcre2-dev
  libvips-dev libavformat-dev libavcodec-dev libavutil-dev libswscale-dev libarchive-dev
  libcurl4-openssl-dev libssl-dev libgloo-dev
  dataset-fashion-mnist
)
readonly STUDIO_PACKAGES=(qt6-base-dev qt6-svg-dev qt6-qpa-plugins libgl-dev libqcustomplot-dev fonts-inter fonts-dejavu-core)
readonly TEST_PACKAGES=(
  libgtest-dev libgmock-dev libpng-dev xvfb xauth dbus-daemon tuxpaint-stamps-default ffmpeg imagemagick time zsh fish
)
# Installing an SSH server starts it, so only CI does. Without these, the tests of other machines skip.
readonly SSH_TEST_PACKAGES=(openssh-client openssh-server rsync)
readonly LINT_PACKAGES=(git clang-22 clang-format-22 clang-tidy-22 shellcheck)
# These enable services, so only CI installs them. Without them, the tests of Slurm and of networks skip.
readonly CLUSTER_TEST_PACKAGES=(munge slurmctld slurmd slurm-client iproute2)

say() { printf '==> %s\n' "$*" >&2; }

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

install_packages() {
  if ! has dpkg-query; then
    say "This is not Debian or Ubuntu, so nothing is installed. The build needs the equivalents of: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null | sort -u) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "Installing ${missing[*]}"
  if ((EUID != 0)); then
    has sudo || fail "there is no sudo here. As root, run: apt-get install ${missing[*]}"
    say "That needs root, so sudo may ask for your password."
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq >&2 || say "Some package lists could not be refreshed; going on with the others."
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 ||
    fail "the packages could not be installed. Calotype needs Debian 12, Ubuntu 24.04 or later."
}

has_nvidia_gpu() { has nvidia-smi && nvidia-smi -L >/dev/null 2>&1; }

conda_tool() {
  local tool
  for tool in micromamba mamba conda; do
    command -v "$tool" && return
  done
  return 1
}

# Prints LibTorch's folder: LIBTORCH_ROOT if set; else conda-forge's CPU build, given a conda tool and no NVIDIA GPU;
# else PyTorch's wheel, which brings CUDA. CALOTYPE_LIBTORCH=conda or =wheel overrides the choice.
find_libtorch() {
  if [[ -n ${LIBTORCH_ROOT:-} ]]; then
    echo "$LIBTORCH_ROOT"
    return
  fi
  local kind=${CALOTYPE_LIBTORCH:-} tool
  tool=$(conda_tool) || true
  if [[ -z $kind ]]; then
    if [[ -n $tool ]] && ! has_nvidia_gpu; then kind=conda; else kind=wheel; fi
  fi
  local folder=${XDG_CACHE_HOME:-$HOME/.cache}/calotype/libtorch-$kind-$LIBTORCH_VERSION
  if [[ ! -e $folder/.complete ]]; then
    rm -rf "$folder" # what an interrupted download left
    case $kind in
    conda)
      [[ -n $tool ]] || fail "CALOTYPE_LIBTORCH=conda needs micromamba, mamba or conda."
      say "Installing LibTorch $LIBTORCH_VERSION for CPUs into $folder"
      "$tool" create -y -q -p "$folder" --override-channels -c conda-forge "libtorch=$LIBTORCH_VERSION=cpu_mkl*" >&2 ||
        fail "LibTorch could not be installed. Try CALOTYPE_LIBTORCH=wheel, or set LIBTORCH_ROOT."
      ;;
    wheel)
      python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip
      say "Installing LibTorch $LIBTORCH_VERSION with CUDA (about 5 GB) into $folder"
      mkdir -p "$folder/tmp" # /tmp is often too small for it
      TMPDIR=$folder/tmp python3 -m pip install --quiet --no-compile --no-cache-dir --disable-pip-version-check \
        --target "$folder" "torch==$LIBTORCH_VERSION" >&2 ||
        fail "LibTorch could not be installed. Download it from pytorch.org and set LIBTORCH_ROOT."
      ;;
    *) fail "CALOTYPE_LIBTORCH must be conda or wheel, but is '$kind'." ;;
    esac
    touch "$folder/.complete"
  fi
  if [[ $kind == wheel ]]; then echo "$folder/torch"; else echo "$folder"; fi
}

# python_packages NAME PACKAGE==VERSION... prints a folder with exactly those packages, and none that they
# depend on. Another list or another Python installs them anew.
python_packages() {
  local folder=${XDG_CACHE_HOME:-$HOME/.cache}/calotype/python-$1 wanted
  python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip
  wanted=$(python3 --version && printf '%s\n' "${@:2}")
  if [[ ! -e $folder/.complete || $(<"$folder/.complete") != "$wanted" ]]; then
    rm -rf "$folder"
    say "Installing the Python packages for $1 into $folder"
    python3 -m pip install --quiet --no-deps --no-compile --no-cache-dir --disable-pip-version-check \
      --target "$folder" "${@:2}" >&2 || fail "the Python packages for $1 could not be installed."
    echo "$wanted" >"$folder/.complete"
  fi
  echo "$folder"
}
