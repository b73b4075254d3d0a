# Prints a job for tests/loads/load that mixes forks, orphans, execs, renames and threads, and on a
# second line pairs of seconds for which pmctop is to run and to be stopped.
#
#     awk -v seed=N -v size=FAULTS -f mix.awk
#
# The job's last process, and each of its orphans, adds what getrusage says to the file `usage`.

# The same numbers from every awk.
function below(limit) {
    state = state * 16807 % 2147483647
    return int(state / 7) % limit
}

function faults(most) {
    return " faults " (200 + below(most))
}

function step(depth, kind) {
    do
        kind = below(depth < 2 ? 10 : 5)
    while (!forks && kind > 3 && kind != 7)
    if (kind == 0) return faults(size / 5)
    if (kind == 1) return " spin " below(20) " sleep " below(30)
    if (kind == 2) return " repeat " below(size / 20) " [ name n" below(9) " faults 2 name other ]"
    if (kind == 3) return " repeat " below(20) " [ in-thread [" faults(300) " ] ]"
    if (kind == 4) return " repeat " below(10) " [ in-child [ exec ./load" faults(900) faults(900) " faults 800 ] ]"
    if (kind == 5) return " in-child [" steps(depth + 1) " ]"
    if (kind == 6) return " children " (1 + below(4)) " [" steps(2) " ]" faults(500) " reap"
    if (kind == 7) return " in-thread [ name t" below(9) steps(depth + 1) " ]"
    if (kind == 8) return " in-child [ threads 2 [ forever [ faults 20 sleep 3 ] ]" faults(900) \
        " in-thread [ exec ./load faults 1000" steps(2) " ] ]"
    awaited = awaited " await-file orphan" ++orphans
    return " orphan [" steps(2) " usage usage ready orphan" orphans " ]"
}

function steps(depth, count, text) {
    for (count = depth ? 1 + below(3) : 8; count > 0; count--)
        text = text step(depth)
    return text
}

BEGIN {
    state = seed * 7919 + 1
    below(1)
    # Without short processes every engine can be exact, and must then be right.
    forks = seed % 5 != 2
    job = "faults " size steps(0)
    job = job " exec ./load" steps(0)
    print job awaited " usage usage"
    for (i = 0; i < 40; i++)
        printf "0.%03d 0.%03d ", below(80), below(3) ? below(40) : below(300)
    print ""
}
