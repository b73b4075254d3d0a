# What pmctop must show on the simulated PMU. $truth has the output of `tests/sim/run --describe`.

# The character of a process that is called sim-CHARACTER.
def character: .command | ltrimstr("sim-");

# The value of each column, from the quantities of the row's character alone.
def expected:
    $truth[0][character] | def pki(f): 1000 * f / .instructions; def share(f): 100 * f / .slots; {
        ipc: (.instructions / .cycles),
        ghz: .cycles,
        l1d_mpki: pki(.l1d_misses),
        l1i_mpki: pki(.l1i_misses),
        l2_mpki: pki(.l2_misses),
        llc_mpki: pki(.llc_misses),
        dtlb_mpki: pki(.dtlb_walks),
        itlb_mpki: pki(.itlb_walks),
        branch_mpki: pki(.mispredicts),
        branch_miss_percent: (100 * .mispredicts / .branches),
        frontend_percent: (100 * .frontend_stalls / .cycles),
        backend_percent: (100 * .backend_stalls / .cycles),
        frontend_bound_percent: share(.frontend_slots),
        bad_speculation_percent: share(.bad_speculation_slots),
        backend_bound_percent: share(.backend_slots),
        memory_bound_percent: share(.memory_slots),
        retiring_percent: share(.retiring_slots),
        mpki: pki(.["cache-misses"]),
        miss_percent: (100 * .["cache-misses"] / .["cache-references"]),
    };

# In percentage points.
def points: 0.5;

def each_row(condition): [.rows[] | condition] | length > 0 and all;

def fail($column; $wanted): error("\($machine): \(.command) has \($column) \(.metrics[$column]) \(.quality[$column] // ""), not \($wanted)");

# A rare event has only tens of counts in an interval, so one count more or less is allowed too.
def is_right($column):
    expected[$column] as $wanted | .metrics[$column] as $got
    | (if $column | endswith("percent") then points else $wanted * 0.03 + 2000 / (.counts.instructions // 1e9) end) as $room
    | $got != null and ($got - $wanted | fabs) <= $room or fail($column; $wanted);

def right($columns): each_row(is_right($columns | splits(" ")));

def absent($columns): each_row(($columns | splits(" ")) as $column | .metrics[$column] == null or fail($column; null));

def unmarked($columns): each_row(($columns | splits(" ")) as $column | .quality[$column] == null or fail($column; "exact"));

# The column is marked as a lower bound, and is one.
def lower_bound($column):
    each_row((.quality[$column] | index("partial")) and .metrics[$column] <= expected[$column] + points or fail($column; "a lower bound"));

# $wanted has a pattern for each character.
def bottlenecks($wanted): each_row($wanted[character] as $pattern | (.metrics.bottleneck // "" | test("^(\($pattern))$")) or fail("bottleneck"; $wanted[character]));

# Reads intervals until two in a row pass the check, and fails after 30 in which all the processes ran.
# An interval is off if a task ran between the reads of its groups, but a wrong event is off in all.
def soon($processes; check):
    first(foreach (inputs | select([.rows[] | select(.counts.task_clock > 1e6)] | length == $processes)) as $record
        ({tries: 0, passes: 0};
         .tries += 1 | .passes = (if [$record | try check catch false][0] then .passes + 1 else 0 end);
         if .passes == 2 then true elif .tries >= 30 and .passes == 0 then $record | check else empty end));
