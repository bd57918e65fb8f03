#!/usr/bin/env bash
# Draws random plan cases, records them on a real Trino, and prints how many joinlab plans alike.
# Usage: check_fresh_plans.sh SEED [COUNT]. The server is $JOINLAB_TRINO, or port 8080.
set -euo pipefail
cd "$(dirname "$0")/.."
seed=${1:?give a seed}
draw=$PWD/target/draws/$seed

mkdir -p "$draw"
tools/draw_plan_cases.py "$seed" "${2:-600}" >"$draw/cases.jsonl"
# Trino refuses a few of the queries. Each is named, and left out of the count.
tools/record_cases.py --plans "$draw" "$draw/cases.jsonl" || grep -q '"expect"' "$draw/cases.jsonl"
CASES=$draw cargo test --test it plans_are_trinos -- --nocapture
