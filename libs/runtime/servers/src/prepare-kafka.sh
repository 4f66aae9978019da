#!/bin/sh
# Refuses a data folder that another version of Kafka wrote, and notes the version in a new one.
# Usage: prepare-kafka.sh LOG_FOLDER VERSION
# This is a shell script so that it also runs in the Kafka image.
set -eu
note=$1/kafka-version

if [ ! -f "$1/meta.properties" ]; then
  mkdir -p "$1"
  echo "$2" >"$note"
  sync "$note" "$1"
  exit 0
fi

# amba-twitter 1.0.0 left no note, and ran only this version.
written_by=4.4.0
[ ! -f "$note" ] || written_by=$(tr -d ' \r\n' <"$note")
if [ "$written_by" != "$2" ]; then
  echo "$1 holds the data of Kafka $written_by, and Kafka $2 is asked for. Nothing was changed." >&2
  echo "Set KAFKA_VERSION=$written_by, or see docs/backup.md, \"Changing Kafka's version\"." >&2
  exit 1
fi

# Kafka 3.9 never syncs this file, and will not start if a power cut has emptied it. It holds only
# defaults, so Kafka does start without it.
first_settings=$1/bootstrap.checkpoint
if [ -f "$first_settings" ] && [ "$(LC_ALL=C tr -d '\000' <"$first_settings" | wc -c)" -eq 0 ]; then
  rm "$first_settings"
fi
