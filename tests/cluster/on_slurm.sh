# shellcheck shell=bash
# Divides each command among the tasks of a real Slurm, and holds the answer against that of one process.
# `./dev cluster` runs it, beside copies of the sample pair and of a run's checkpoints.
set -euo pipefail

fail() {
    echo "FAIL: $*" >&2
    cat ./*.err >&2
    exit 1
}

# answer NAME COMMAND...: leaves the output and the exit status in NAME.out, and the messages in NAME.err.
answer() {
    local status=0
    tensorloupe-cli "${@:2}" --json >"$1.out" 2>"$1.err" || status=$?
    echo "exit $status" >>"$1.out"
}

# expect_answer FOLDER WORDS COMMAND...: with those results, the answer is the usual one, and the messages have the words.
expect_answer() {
    answer alone "${@:3}"
    answer gathered "${@:3}" --results "$1"
    cmp alone.out gathered.out || fail "$1 gives another answer"
    grep -q -- "$2" gathered.err || fail "$1 does not say '$2'"
    echo "ok: $1, $2"
}

on_three_nodes() { srun --nodes 3 --ntasks 6 "$@"; }
pair=(diff reference.safetensors port.safetensors)
mkdir run
for step in 1 2 3; do cp reference.safetensors "run/step-$step.safetensors"; done
cp port.safetensors run/step-4.safetensors

[[ $(on_three_nodes printenv SLURMD_NODENAME | sort -u | wc -l) == 3 ]] || fail "the tasks are not on three nodes"
for command in "stats port.safetensors --bins 16" "check port.safetensors" "${pair[*]}" "series run"; do
    read -ra words <<<"$command"
    on_three_nodes tensorloupe-cli "${words[@]}" --part auto --results "${words[0]}" >/dev/null
    [[ $(find "${words[0]}" -type f | wc -l) == 6 ]] || fail "six tasks of $command did not leave six files"
    expect_answer "${words[0]}" "results of all" "${words[@]}"
done

# An array whose indices do not start at 0, and whose tasks each start two more.
sbatch --quiet --wait --array=3-7:2 --ntasks 2 --output /dev/null --wrap "srun tensorloupe-cli ${pair[*]} --part auto --results array"
[[ $(find array -name '*-of-6.tlpart' | wc -l) == 6 ]] || fail "the array did not make six parts"
expect_answer array "results of all" "${pair[@]}"

# shellcheck disable=SC2016
on_three_nodes bash -c '((SLURM_PROCID != 4)) || kill -9 $$; exec "$@"' - tensorloupe-cli "${pair[@]}" --part auto --results killed \
    >/dev/null 2>&1 && fail "no task was killed"
expect_answer killed "the rest are read here" "${pair[@]}"

truncate --size=-9 diff/*-2-of-6.tlpart
expect_answer diff "cut short: diff-.*-2-of-6" "${pair[@]}"

cp reference.safetensors port.safetensors
expect_answer array "port.safetensors has changed" "${pair[@]}"
