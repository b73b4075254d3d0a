# Helpers for judging an array of pmctop's JSON records.

def near($expected; $percent):
    if . != null and ((. - $expected) | fabs) <= $expected * $percent / 100 then true
    else error("\(.) is not within \($percent)% of \($expected)") end;

def rows: .[].rows[];

# jq's own `all` holds for nothing at all, and its null is less than any number.
def all(items; condition):
    [items | condition] | if length == 0 then error("all: there is nothing to check") else index(false) == null and index(null) == null end;
def all(condition): all(.[]; condition);
def sum(f): [f] | add // error("sum: there is nothing to add");
def marked($name; $quality): (.quality[$name] // []) | index($quality) != null;
def exact($name): (.counts + .metrics)[$name] != null and .quality[$name] == null;

def is_unknown: IN("unsupported", "denied", "not_scheduled", "not_attached", "undefined");

# A cell is null exactly when its quality says that it is unknown, and never negative or huge.
def cells_are_sound:
    . as $line | (.counts + .metrics) | to_entries | all(.[];
        (.value == null) == any(($line.quality[.key] // [])[]; is_unknown)
        and (.value // 0) >= 0 and (.value // 0) < 1e13);

def reconciles:
    . as $record | .total.counts | to_entries | all(.[]; .key as $event |
        .value == null or .value == ([$record.rows[], $record.unattributed | .counts[$event]] | add));

def sound: length > 0 and all(.[]; .schema == 1 and .interval > 0
    and all(.rows[], .total, .unattributed; cells_are_sound));
