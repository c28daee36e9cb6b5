
# `enter PROGRAM ...` becomes that program, inside the cluster's namespace if it has one.
# Needs: $record, the anchor daemon's record as daemon.py writes it, and $nsenter.

running() {
    { read -r pid started <"$record"; } 2>/dev/null || return
    if [ -e /proc/self/stat ]; then
        { read -r stat <"/proc/$pid/stat"; } 2>/dev/null || return
        read -r boot </proc/sys/kernel/random/boot_id
        set -- ${stat##*) }
        [ "$1" != Z ] && [ "$boot ${20}" = "$started" ]
    else
        set -- $(LC_ALL=C TZ=UTC ps -o lstart= -p "$pid")
        [ "$*" = "$started" ]
    fi
}

enter() {
    if ! running; then
        echo "kiterank: the one-machine cluster is stopped; start it with the task cluster.start" >&2
        exit 3
    fi
    if [ -n "$nsenter" ] && ! [ /proc/self/ns/net -ef "/proc/$pid/ns/net" ]; then
        exec "$nsenter" --target "$pid" --user --net --uts --preserve-credentials -- "$@"
    fi
    exec "$@"
}

