#!/bin/sh
# Waits until this pod's ports are isolated. It has no credentials: the kubelet writes its files.
# The gate's image has only the programs that deploy/gate.Dockerfile names.
set -u

usage="Usage: railwright-gate [--timeout=SECONDS] [--folder=FOLDER] FABRIC..."
folder=/var/run/railwright
timeout=
newline='
'

fail() {
  printf '%s\n' "$1" >&2
  exit "${2:-1}"
}

# Sets `now`, in hundredths of a second.
read_clock() {
  if [ -r /proc/uptime ]; then
    read -r now _ </proc/uptime
    now=$((${now%.*} * 100 + 1${now#*.} - 100))
  else
    now=$(($(date +%s) * 100))
  fi
}

# Sets `text`.
read_file() {
  text=
  { while IFS= read -r line; do text="$text$line "; done <"$1"; } 2>/dev/null || return
  text=$text$line
}

# Sets `obstacles`, a line for each fabric that holds the pod. The kubelet writes each version of
# the pod to a new folder and points `..data` at it. Reading from one such folder keeps a release
# that has been withdrawn from adding up with one that came after.
read_obstacles() {
  obstacles=
  cd -P "$folder/..data" 2>/dev/null && read_file uid || return
  uid=$text
  for fabric; do
    read_file "$fabric/released" || return
    [ -n "$uid" ] && [ "$text" = "$uid" ] && continue
    # A token counts only until the volume shows a release, or its withdrawal.
    [ -n "$has_token" ] && [ -z "$text" ] && continue
    read_file "$fabric/waiting" || return
    obstacles="${obstacles}fabric $fabric: ${text:-its ports are being isolated}$newline"
  done
}

# The operator answers, once every fabric has released the pod, with a token that has this hash.
fetch_token() {
  digest=$({ timeout 1 wget -q -Y off -O - "$url" | sha256sum; } 2>/dev/null)
  [ -n "$digest" ] && [ "${digest%% *}" = "${RAILWRIGHT_TOKEN_SHA256:-}" ]
}

while :; do
  case ${1:-} in
    --timeout= | --timeout=*[!0-9]* | --timeout=0?*) fail "--timeout takes whole seconds. $usage" 2 ;;
    --timeout=*) timeout=${1#*=} ;;
    --folder=/*) folder=${1#*=} ;;
    --folder=*) folder=$PWD/${1#*=} ;;
    -* | "") fail "$usage" 2 ;;
    *) break ;;
  esac
  shift
done

# As process 1 it would otherwise ignore the signal, and hold up the pod's deletion.
trap 'fail "The pod was stopped before its release."' TERM INT

read_clock
began=$now said= has_token= url=${RAILWRIGHT_TOKEN_URL:-}
while :; do
  until read_obstacles "$@"; do
    # The kubelet removes the folder that it has replaced.
    [ -d "$folder/..data" ] && ! [ . -ef "$folder/..data" ] && [ -x "$folder/..data" ] ||
      fail "Cannot read the gate's volume: $folder lacks the files of $*"
  done
  read_clock
  [ -n "$obstacles" ] || break
  rest=$obstacles all=
  while [ -n "$rest" ]; do
    obstacle=${rest%%"$newline"*} rest=${rest#*"$newline"}
    all=${all:+$all; and on }$obstacle
    case $newline$said in
      *"$newline$obstacle$newline"*) ;;
      *) printf 'Waiting for %s\n' "$obstacle" ;;
    esac
  done
  said=$obstacles
  if [ -n "$timeout" ] && [ $((now - began)) -ge $((timeout * 100)) ]; then
    fail "Gave up after $timeout s on $all. See \`kubectl get rwintent -o wide\` in this namespace."
  fi
  if [ -n "$url" ] && fetch_token; then
    has_token=yes
  else
    has_token=
    sleep 0.05
  fi
  url=
done
printf 'Released after %d.%d s.\n' $(((now - began) / 100)) $(((now - began) / 10 % 10))
