"use strict";

// Chart.js, in the colours of style.css. Make a frame, put it in the page, and draw in it as often
// as the figures change.
const Charts = (() => {
  const COLOURS = 10;
  const LONGEST_LABEL = 28;
  const redraws = new WeakMap();

  const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
  const short = (text) => text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL - 1)}…` : text;

  // The description is for those who cannot see the plot.
  const frame = (description) => Dom.element("div", {class: "chart"},
    Dom.element("canvas", {role: "img", "aria-label": description}));

  // `colour` is a place in the palette, or the name of a colour in style.css such as "--muted".
  const colourOf = ({colour}, place) =>
    themed(typeof colour === "string" ? colour : `--series-${(colour ?? place) % COLOURS}`);

  function draw(holder, configure) {
    Chart.defaults.color = themed("--muted");
    Chart.defaults.borderColor = themed("--line");
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    redraws.set(holder, () => draw(holder, configure));
    const config = configure();
    Object.assign(config.options, {animation: false, maintainAspectRatio: false});
    const canvas = holder.querySelector("canvas");
    const chart = Chart.getChart(canvas);
    if (!chart) return new Chart(canvas, config);
    // What the reader has switched off in the legend stays off.
    const off = chart.data.datasets.filter((_, i) => !chart.isDatasetVisible(i)).map((set) => set.label);
    for (const set of config.data.datasets) set.hidden = off.includes(set.label);
    Object.assign(chart, {data: config.data, options: config.options}).update();
    return chart;
  }

  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
    for (const holder of document.querySelectorAll(".chart")) redraws.get(holder)?.();
  });

  const legend = (series) => ({
    display: series.length > 1,
    position: "bottom",
    labels: {
      boxWidth: 12,
      generateLabels: (chart) => Chart.defaults.plugins.legend.labels.generateLabels(chart)
        .map((label) => ({...label, text: short(label.text)})),
    },
  });

  const amountAxis = ({unit, format, stacked}) => ({
    stacked, beginAtZero: true,
    title: {display: Boolean(unit), text: unit},
    ticks: {maxTicksLimit: 6, callback: (value) => format(value)},
  });

  // Ticks fall on round times of the browser's zone.
  function timeAxis(first, last) {
    const STEPS = [1, 5, 15, 60, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, 86400,
      2 * 86400, 7 * 86400, 14 * 86400, 28 * 86400, 91 * 86400, 364 * 86400];
    const offset = (time) => new Date(time * 1000).getTimezoneOffset() * 60;
    let step = 1;
    const afterBuildTicks = (axis) => {
      const room = Math.max(2, axis.chart.width / 100);
      step = STEPS.find((size) => (last - first) / size <= room) ?? Math.ceil((last - first) / room);
      axis.ticks = [];
      for (let local = Math.ceil((first - offset(first)) / step) * step;
        local + offset(local) <= last; local += step) {
        axis.ticks.push({value: local + offset(local)});
      }
    };
    const callback = (time) => {
      if (step >= 86400 || (time - offset(time)) % 86400 === 0) return Format.day(time);
      return step < 60 ? Format.instant(time) : Format.clock(time);
    };
    return {type: "linear", min: first, max: last, afterBuildTicks, ticks: {maxRotation: 0, callback}};
  }

  // Each series is {label, values, colour, dashed}, with a value for each of `times`. A dashed one
  // is a limit or a promise, and stays out of the stack. With `stepped`, a value holds until the
  // next time; with `dots`, values are single events.
  function overTime(holder, {times, series, unit, format = Format.number, stacked = false,
    stepped = false, dots = false}) {
    const dataset = (one, place) => {
      const colour = colourOf(one, place);
      const filled = stacked && !one.dashed;
      return {
        label: one.label,
        data: times.map((x, i) => ({x, y: one.values[i]})),
        stack: filled ? "all" : `alone-${place}`,
        fill: filled && (series.slice(0, place).some((other) => !other.dashed) ?
          series.slice(0, place).findLastIndex((other) => !other.dashed) : "origin"),
        stepped, showLine: !dots, clip: 4,
        borderColor: colour,
        backgroundColor: one.dashed ? "transparent" : `${colour}cc`,
        borderDash: one.dashed ? [5, 4] : [],
        borderWidth: filled ? 0 : 1.5,
        pointRadius: dots ? 2 : 0,
      };
    };
    return draw(holder, () => ({
      type: "line",
      data: {datasets: series.map(dataset)},
      options: {
        interaction: {mode: "index", intersect: false},
        scales: {
          // An axis of no length would show nothing.
          x: timeAxis(Math.min(times[0], times.at(-1) - 5), times.at(-1)),
          y: amountAxis({unit, format, stacked}),
        },
        plugins: {
          legend: legend(series),
          tooltip: {callbacks: {
            title: ([item]) => Format.time(item.parsed.x),
            label: (item) => `${short(item.dataset.label)}: ${format(item.parsed.y)}`,
          }},
        },
      },
    }));
  }

  // Level bars. Each series is {label, values, colour}, with a value for each of `labels`.
  function bars(holder, {labels, series, unit, format = Format.number, stacked = false}) {
    holder.style.height = `${90 + labels.length * (12 + 12 * (stacked ? 1 : series.length))}px`;
    return draw(holder, () => ({
      type: "bar",
      data: {labels, datasets: series.map((one, place) =>
        ({label: one.label, data: one.values, backgroundColor: colourOf(one, place)}))},
      options: {
        indexAxis: "y",
        scales: {
          x: amountAxis({unit, format, stacked}),
          y: {stacked, grid: {display: false}, ticks: {autoSkip: false, callback: (i) => short(labels[i])}},
        },
        plugins: {
          legend: legend(series),
          tooltip: {callbacks: {label: (item) => `${short(item.dataset.label)}: ${format(item.parsed.x)}`}},
        },
      },
    }));
  }

  return {frame, overTime, bars};
})();
