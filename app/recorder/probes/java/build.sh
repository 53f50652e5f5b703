#!/bin/sh
# Builds the Java probe, which is committed so that nobody needs a JDK to install Clockscope.
# Run it after a change here, with JDK 17: a test checks that the jar is what this gives.
set -eu
source=$(cd "$(dirname "$0")" && pwd)
jar=${1:-$source/probe.jar}
classes=$(mktemp -d)
trap 'rm -r "$classes"' EXIT

# It is loaded into every virtual machine that a recorded command starts, however old.
javac --release 8 -Xlint:all,-options -Werror -d "$classes" "$source"/clockscope/probe/*.java
cd "$classes"
mkdir META-INF
printf 'Manifest-Version: 1.0\nPremain-Class: clockscope.probe.Agent\n' >META-INF/MANIFEST.MF
find META-INF clockscope -type f | LC_ALL=C sort >contents
jar --create --file "$jar" --no-manifest --no-compress --date 2020-01-01T00:00:00Z @contents
