# env: LANGUAGE=de
# needs: program:gpg
# fetch-kernel, against a signed archive of tiny packages that stands as this machine's mirror.
fetch=$(dirname "$(command -v stap)")/../libexec/spile/fetch-kernel
export GNUPGHOME
GNUPGHOME=$(mktemp -d)
export XDG_DATA_HOME=$GNUPGHOME/data APT_CONFIG=$PWD/apt.conf
trap 'gpgconf --kill all; rm -rf "$GNUPGHOME"' EXIT
for key in archive stranger; do
  gpg -q --batch --passphrase '' --quick-generate-key $key ed25519 sign never 2>/dev/null
  gpg --export $key >$key.gpg
done
mkdir -p root lists/partial empty
cat >sources.list <<END
deb file:$PWD/debian stable main
deb file:$PWD/debian-security stable-security main
END
cat >apt.conf <<END
Dir::Etc::SourceList "$PWD/sources.list"; Dir::Etc::SourceParts "$PWD/empty"; Dir::State::Lists "$PWD/lists";
Dir::Bin::Methods::http "/bin/false";
APT::Update::Post-Invoke { "touch $PWD/lists/hook"; };
END

# package NAME DEPENDS [FILE...], in the folder $pool.
package() {
  local file
  rm -rf tree && mkdir -p tree/DEBIAN "$pool" && chmod 755 tree/DEBIAN
  printf 'Package: %s\nVersion: %s\nArchitecture: amd64\nMaintainer: none\nDescription: none\nDepends: %s\n' \
    "$1" "${version:-1}" "$2" >tree/DEBIAN/control
  for file in "${@:3}"; do
    mkdir -p "tree/${file%/*}"
    case $file in
      *vmlinux*) cp "$FIXTURES/lines" "tree/$file" ;;
      *) printf 'CONFIG_%s=y\n' MODULES DEVTMPFS VIRTIO_{PCI,CONSOLE,FS} OVERLAY_FS >"tree/$file" ;;
    esac
  done
  dpkg-deb -Znone --root-owner-group --build tree "$pool/$1.deb" >/dev/null
}

# kernel RELEASE SUFFIX GLIBC
kernel() {
  local release=$1-$2 modules=usr/lib/modules/$1-$2
  package "linux-image-$2" "linux-image-$release (= 1)"
  package "linux-image-$release" "dracut | initramfs-tools, linux-binary-$release (= 1), linux-modules-$release"
  package "linux-binary-$release" "linux-base-$release" "$modules/vmlinuz"
  package "linux-modules-$release" "kmod" "$modules/kernel/driver"
  package "linux-base-$release" "linux-base (>= 4)" "$modules/config"
  package "linux-headers-$release" "gcc-99, linux-kbuild-$1" "usr/src/linux-headers-$release/Makefile"
  package "linux-kbuild-$1" "pahole, libc6 (>= $3)" usr/lib/kbuild/modpost
  package "linux-image-$release-dbg" "linux-base" "usr/lib/debug/boot/vmlinux-$release"
}

sums() { echo "$(sha256sum <"$1" | cut -d' ' -f1) $(stat -c %s "$1")"; }

# publish ARCHIVE SUITE
publish() (
  cd "$1" || exit
  list=main/binary-amd64/Packages
  mkdir -p "dists/$2/${list%/*}" "$2"
  dpkg-scanpackages "$2" >"dists/$2/$list" 2>/dev/null
  printf 'Codename: %s\nDate: %s\nArchitectures: amd64\nComponents: main\nSHA256:\n %s %s\n' \
    "$2" "$(date -Ru -d yesterday)" "$(sums "dists/$2/$list")" $list | gpg -u archive --clearsign >"dists/$2/InRelease"
)

pool=debian/bullseye
for suffix in cloud-amd64 amd64 rt-amd64; do kernel 5.10.0-1 $suffix 2.14; done
pool=debian-security/bullseye-security version=2 kernel 5.10.0-2 cloud-amd64 2.14
pool=debian/trixie-backports kernel 7.3.8+deb13 cloud-amd64 99.1
pool=debian/sid kernel 7.2.1+deb14 cloud-amd64 2.14
for suite in bullseye trixie-backports sid; do publish debian $suite; done
publish debian-security bullseye-security
rm debian-security/bullseye-security/*-dbg.deb

get() {
  echo "-- $*"
  with_status "$fetch" --sysroot root --keyring archive.gpg "$@" 2>&1 |
    sed -E "/^(Reading the list|[EWN]:| )/d; s/ is in .*/ is unpacked/; s/has glibc [0-9.]+/has glibc N/"
}
get --keyring stranger.gpg 5.10
get 5.10-rt
get --check 5.10
get 5.10-generic 5.10
get 5.10-cloud
get 7.3
get --bpf 7.3
get --check --bpf 7.3
get --check 7.3
rm -r "$XDG_DATA_HOME"/spile/kernels/7.3*
get 7.2
(cd "$XDG_DATA_HOME/spile/kernels/7.2.1+deb14-cloud-amd64" && find . -type f ! -name 'modules.*' | sort)
rm -r "$XDG_DATA_HOME/spile/kernels/5.10.0-2-cloud-amd64"
get --debug 5.10
get --check --debug 5.10
get 4.19
echo "-- here"
ls -A "$XDG_DATA_HOME/spile/kernels"
echo "-- the machine's lists"
ls -A lists
