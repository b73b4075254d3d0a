// Draws the figures of a report from their data-json, and makes its tables sortable.
// Names are untrusted, so they only ever become text nodes.
"use strict";

const SVG = "http://www.w3.org/2000/svg";
const HEIGHT = 100; // of a chart's own coordinates
const FRAME_REM = 1.25;
const MARKS_MAX = 10;

function add(parent, tag, className = "", text = "") {
    const element = parent.appendChild(document.createElement(tag));
    element.className = className;
    element.textContent = text;
    return element;
}

function addShape(parent, tag, attributes) {
    const shape = parent.appendChild(document.createElementNS(SVG, tag));
    for (const [name, value] of Object.entries(attributes))
        shape.setAttribute(name, value);
    return shape;
}

// The times in a chart's data are shifted so that they read in UTC as they did where it was made.
function clock(time) {
    return new Date(time).toISOString().slice(11, 19);
}

function date(time) {
    return new Date(time).toISOString().slice(5, 10);
}

function drawAxis(figure, {start, length}) {
    const seconds = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
    const day = 86400e3;
    const step = seconds.map(each => each * 1000).find(each => length / each <= 8) ??
        Math.ceil(length / 8 / day) * day;
    const axis = add(figure, "div", "axis");
    for (let time = Math.ceil(start / step) * step; time < start + length; time += step) {
        const share = (time - start) / length;
        const label = time % day === 0 && step >= 3600e3 ? date(time) : clock(time).slice(0, step < 60e3 ? 8 : 5);
        if (share > 0.06 && share < 0.94)
            add(axis, "span", "", label).style.left = `${100 * share}%`;
    }
}

// The outline of each run of known steps. An unknown step leaves a gap.
function outlines(steps, top) {
    const runs = [];
    steps.forEach((step, x) => {
        if (!step)
            return;
        if (!steps[x - 1])
            runs.push({from: x, path: ""});
        const run = runs.at(-1);
        const y = (HEIGHT - 1 - (HEIGHT - 3) * step[0] / top).toFixed(1);
        run.path += `${run.path ? "V" : `M${x},`}${y}H${x + 1}`;
    });
    return runs;
}

// Returns a function that shows the value of a step, or with null the highest value.
function drawSeries(figure, chart, series) {
    const {steps} = series;
    const highest = steps.reduce((most, step) => step && (!most || step[0] > most[0]) ? step : most, null);
    const words = step => step ? step[1] + (series.percent ? "%" : "") : "unknown";
    const block = add(figure, "div", series.cause ? "series cause" : "series");
    const legend = add(block, "div", "legend");
    const label = add(legend, "span");
    add(label, "b", "", series.who);
    label.append(`: ${series.figure}${series.percent ? ", in % of one CPU" : ""}`);
    const reading = add(legend, "span", "reading");
    const svg = addShape(block, "svg", {viewBox: `0 0 ${steps.length} ${HEIGHT}`, preserveAspectRatio: "none",
        role: "img", "aria-label": `${label.textContent}, at most ${words(highest)}`});
    for (const {from, to} of chart.incidents)
        addShape(svg, "rect", {class: "band", x: steps.length * from / chart.length, height: HEIGHT,
            width: Math.max(steps.length * (to - from) / chart.length, 1)});
    for (const {from, path} of outlines(steps, Math.max(highest?.[0] ?? 0, series.percent ? 10 : 0.1))) {
        addShape(svg, "path", {class: "area", d: `${path}V${HEIGHT}H${from}Z`});
        addShape(svg, "path", {class: "line", d: path});
    }
    const cursor = addShape(svg, "path", {class: "cursor"});
    return index => {
        const time = chart.start + chart.length * (index + 0.5) / steps.length;
        cursor.setAttribute("d", index === null ? "M0,0" : `M${index + 0.5},0V${HEIGHT}`);
        reading.textContent = index === null ? `highest ${words(highest)}` : `${clock(time)}: ${words(steps[index])}`;
    };
}

function drawChart(figure, chart) {
    const finding = figure.closest("article");
    if (finding) {
        chart.incidents = chart.incidents.filter(({number}) => finding.id === `finding-${number}`);
    } else if (chart.incidents.length > 0) {
        const marks = add(figure, "div", "marks");
        // The worst is added last, so that no other mark covers it.
        for (const {number, from, to} of chart.incidents.slice(0, MARKS_MAX).reverse()) {
            const mark = add(marks, "a", "", number);
            mark.href = `#finding-${number}`;
            mark.style.left = `clamp(0.8rem, ${50 * (from + to) / chart.length}%, 100% - 0.8rem)`;
        }
    }
    const readers = chart.series.map(series => drawSeries(figure, chart, series));
    const show = index => readers.forEach(reader => reader(index));
    const count = chart.series[0].steps.length;
    drawAxis(figure, chart);
    figure.onpointermove = figure.onpointerdown = event => {
        const {left, width} = figure.getBoundingClientRect();
        show(Math.max(Math.min(Math.floor(count * (event.clientX - left) / width), count - 1), 0));
    };
    figure.onpointerleave = () => show(null);
    show(null);
}

function hueOf({depth, name, object}) {
    const variation = [...name].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 997, 0) % 30;
    return (depth < 2 ? 195 : object === "[kernel]" ? 130 : 12) + variation;
}

// The weight of the frames, where a frame within another counts once.
function coveredWeight(frames) {
    let weight = 0;
    let end = 0;
    for (const frame of [...frames].sort((a, b) => a.start - b.start)) {
        weight += Math.max(frame.end - Math.max(end, frame.start), 0);
        end = Math.max(end, frame.end);
    }
    return weight;
}

function drawFlame(figure, {event, frames: rows}) {
    const frames = rows.map(([depth, start, weight, name, object]) => ({depth, start, end: start + weight, name, object}));
    const [root] = frames;
    const percent = weight => `${(100 * weight / root.end).toFixed(1)}% of the ${event}`;
    const describe = frame => `${frame.name}${frame.object && ` in ${frame.object}`}: ${percent(frame.end - frame.start)}`;
    const search = add(figure, "input");
    const found = add(figure, "output");
    const caption = add(figure, "figcaption");
    const area = add(figure, "div", "frames");
    const matches = frame => search.value && frame.depth > 0 && frame.name.toLowerCase().includes(search.value.toLowerCase());
    let zoom = root;
    Object.assign(search, {type: "search", placeholder: "Search functions", ariaLabel: "Search functions", oninput: draw});
    area.onpointerleave = explain;

    function explain() {
        caption.textContent = `A function's width is its share of the ${event}, and what it calls is below it. Click one to zoom in or out.`;
    }

    function draw() {
        const width = zoom.end - zoom.start;
        let depth = 0;
        area.replaceChildren();
        for (const frame of frames) {
            const left = Math.max(frame.start, zoom.start);
            const share = (Math.min(frame.end, zoom.end) - left) / width;
            if (share < 0.001)
                continue;
            const box = add(area, "button", matches(frame) ? "match" : "", frame.name);
            box.style.cssText = `left: ${100 * (left - zoom.start) / width}%; width: ${100 * share}%;
                top: ${frame.depth * FRAME_REM}rem; --hue: ${hueOf(frame)}`;
            box.title = describe(frame);
            box.onpointerenter = box.onfocus = () => { caption.textContent = box.title; };
            box.onclick = () => { zoom = frame; draw(); };
            frame.box = box;
            depth = Math.max(depth, frame.depth);
        }
        area.style.height = `${(depth + 1) * FRAME_REM}rem`;
        found.textContent = search.value && `Matches have ${percent(coveredWeight(frames.filter(matches)))}.`;
        explain();
        if (zoom !== root && document.activeElement !== search)
            zoom.box.focus({preventScroll: true});
    }
    draw();
}

// In either direction, unknown numbers come last, and sums such as [total] stay below the rows.
function sortBy(heading) {
    const body = heading.closest("table").tBodies[0];
    const numeric = heading.classList.contains("number");
    const ascending = heading.ariaSort ? heading.ariaSort === "descending" : !numeric;
    const cell = row => row.cells[heading.cellIndex];
    const tier = row => row.classList.contains("sum") ? 2 : Number(numeric && !cell(row).dataset.value);
    const compare = (a, b) => numeric ? a.dataset.value - b.dataset.value || 0 :
        a.textContent.localeCompare(b.textContent, "en", {numeric: true});
    for (const other of heading.parentElement.cells)
        other.ariaSort = null;
    heading.ariaSort = ascending ? "ascending" : "descending";
    body.append(...[...body.rows].sort((a, b) =>
        tier(a) - tier(b) || (tier(a) === 0 ? compare(cell(a), cell(b)) * (ascending ? 1 : -1) : 0)));
}

for (const figure of document.querySelectorAll("figure"))
    (figure.className === "chart" ? drawChart : drawFlame)(figure, JSON.parse(figure.dataset.json));

for (const heading of document.querySelectorAll("th")) {
    const label = heading.textContent;
    heading.replaceChildren();
    add(heading, "button", "", label);
    heading.onclick = () => sortBy(heading);
}
