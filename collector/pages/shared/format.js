"use strict";

// Figures as people read them. A missing figure is a dash.
const Format = (() => {
  const orDash = (format) => (value, ...rest) =>
    value === null || value === undefined ? "–" : format(value, ...rest);

  const number = (value) =>
    value.toLocaleString("en", {maximumFractionDigits: Math.abs(value) < 100 ? 2 : 0});

  const percent = (fraction) =>
    `${(100 * fraction).toLocaleString("en", {maximumFractionDigits: 1})}%`;

  // In the largest unit that the value fills. The units are [size, name], smallest first.
  function scaled(value, units) {
    const [size, name] = units.findLast(([size]) => Math.abs(value) >= size) ?? units[0];
    return `${(value / size).toLocaleString("en", {maximumFractionDigits: 1})}\u00a0${name}`;
  }

  const duration = (seconds) => seconds === 0 ? "0\u00a0s" :
    scaled(seconds, [[0.001, "ms"], [1, "s"], [60, "min"], [3600, "h"], [86400, "d"]]);

  const bytes = (count) => count === 0 ? "0" :
    scaled(count, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"].map((name, i) => [1024 ** i, name]));

  // Moments are Unix times, shown in the browser's time zone.
  const moment = (parts) => (seconds) =>
    new Date(seconds * 1000).toLocaleString("en", {hourCycle: "h23", ...parts});
  const dayParts = {month: "short", day: "numeric"};
  const clockParts = {hour: "2-digit", minute: "2-digit"};

  const formats = {
    number, percent, duration, bytes,
    count: (many, noun) => `${number(many)} ${noun}${many === 1 ? "" : "s"}`,
    day: moment(dayParts),
    clock: moment(clockParts),
    instant: moment({...clockParts, second: "2-digit"}),
    time: moment({...dayParts, ...clockParts}),
  };
  return Object.fromEntries(Object.entries(formats).map(([name, format]) => [name, orDash(format)]));
})();
