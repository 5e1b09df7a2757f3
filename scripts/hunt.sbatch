#!/usr/bin/env bash
#SBATCH --job-name=hlslsmith
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --signal=B:TERM@60
#
# A hunt as a Slurm array job, one shard to a task:
#
#   sbatch --array=1-8 --cpus-per-task=16 --time=8:10:00 scripts/hunt.sbatch DIR --for 8h
#
# Arguments after DIR go to `hlslsmith hunt`. Each task hunts in DIR/shard-K and then merges that
# into DIR/merged, so DIR/merged/report.html is complete when the last one ends. The same command
# resumes. Every node must see DIR, the cache that `hlslsmith setup` filled, and the program:
# $HLSLSMITH, or else `hlslsmith` on PATH.
set -euo pipefail

fail() {
  echo "error: $1" >&2
  exit 2
}

(($#)) && [[ $1 != -* ]] || fail "the first argument must be a folder for the findings"
[[ -v SLURM_ARRAY_TASK_ID ]] || fail "submit this with sbatch --array=1-N"
hlslsmith=${HLSLSMITH:-hlslsmith}
command -v "$hlslsmith" >/dev/null || fail "cannot find $hlslsmith; set HLSLSMITH to the program"
out=$1
shift

# Counted from the array's first index, so that --array=0-7 and --array=1-8 are the same. The folder
# remembers the array, so that a task that is run again alone (--array=3) keeps its shard.
first=${SLURM_ARRAY_TASK_MIN:?} last=${SLURM_ARRAY_TASK_MAX:?}
if [[ -s $out/array ]] && read -r from to <"$out/array" && ((from <= first && last <= to)); then
  first=$from last=$to
elif ((first == last && first > 1)); then
  first=1
else
  mkdir -p "$out"
  echo "$first $last" >"$out/array.$SLURM_ARRAY_TASK_ID"
  mv "$out/array.$SLURM_ARRAY_TASK_ID" "$out/array"
fi
shard=$((SLURM_ARRAY_TASK_ID - first + 1))
shards=$((last - first + 1))

# Shards share out the seeds that follow one first seed, so all need the same one.
seed=(--seed "$((SLURM_ARRAY_JOB_ID << 32))")
jobs=(--jobs "${SLURM_CPUS_PER_TASK:-1}")
for argument; do
  case $argument in
    --seed | --seed=*) seed=() ;;
    --jobs | --jobs=* | -j*) jobs=() ;;
  esac
done

"$hlslsmith" hunt --out "$out/shard-$shard" --shard "$shard/$shards" "${seed[@]}" "${jobs[@]}" "$@" &
hunt=$!
# Slurm signals this script a minute before the time limit, which leaves time to merge.
trap 'kill -TERM "$hunt" 2>/dev/null || true; signalled=1' TERM
signalled=1
while ((signalled)); do
  signalled=0 status=0
  wait "$hunt" || status=$?
done

"$hlslsmith" merge "$out/shard-$shard" --out "$out/merged"
exit "$status"
