#!/bin/sh
# Cuts off the unfinished write that a power cut leaves at the end of Redis's append-only file.
# Usage: repair-redis.sh DATA_FOLDER, while Redis is not running. It prints what it has changed.
# This is a shell script so that it also runs in the Redis image.
set -eu
umask 077
export LC_ALL=C PATH="$PATH:/usr/bin:/bin"
cd "$1"
manifest=appendonlydir/appendonly.aof.manifest
[ -f $manifest ] || exit 0

# Redis's own check does not know a torn end from damage in the middle: it would cut off both.
damage=$(redis-check-aof $manifest 2>&1 |
  sed -n 's/^AOF analyzed: filename=\(.*\), size=.*, ok_up_to=\([0-9]*\),.* diff=[1-9].*/\1 \2/p')
[ -n "$damage" ] || exit 0
name=${damage% *}
whole_bytes=${damage#* }
file=appendonlydir/$name

# A write is one command, or several between MULTI and EXEC. A command starts with *COUNT.
has_later_write() {
  tail -c +$((whole_bytes + 1)) "$file" | tr -d '\000\r' | awk '
    /^MULTI$/ { opened = 1; if (NR > 3) later = 1 }
    /^EXEC$/ { closed = 1; commands = 0 }
    /\*[0-9]+$/ && NR > 1 { commands++ }
    END { exit !(later || (commands && (closed || !opened))) }'
}

last=$(awk '$6 == "i" { name = $2 } END { print name }' $manifest)
if [ "$name" != "$last" ] || has_later_write; then
  echo "$PWD/$file is damaged at byte $whole_bytes, and later writes follow the damage." >&2
  echo "Nothing was changed, since a repair would lose them. See docs/backup.md, \"Damaged files\"." >&2
  exit 1
fi

mkdir -p torn
copy=torn/$(date -u +%Y%m%dT%H%M%SZ)-$name
cp "$file" "$copy" || { rm -f "$copy" && exit 1; }
sync "$copy" torn
cut_bytes=$(($(wc -c <"$file") - whole_bytes))
dd if=/dev/null of="$file" bs=1 seek="$whole_bytes" 2>/dev/null
# A copy can take hundreds of megabytes, so only the latest three stay.
ls -r torn | tail -n +4 | while read -r old; do rm -f "torn/$old"; done
echo "Cut an unfinished write of $cut_bytes bytes off $PWD/$file. The file as it was is $PWD/$copy."
