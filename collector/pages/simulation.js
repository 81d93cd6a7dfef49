"use strict";

// The report of `parley simulate`. DATA is its JSON, with a timeline in place of the jobs.
(() => {
  const {element, note, section, tiles, table, indented} = Dom;
  const MOST_SERIES = 10;
  const MOST_BARS = 40;
  const trials = DATA.compare ? [DATA, DATA.compare] : [DATA];
  const plots = [];  // drawn once their frames are in the page

  const nameOf = (trial) => trial.config || "the defaults";
  const hours = (seconds) => Format.number(seconds / 3600);
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const figure = (title, cell, extra) => ({title, cell, class: extra ? "number extra" : "number"});

  function plot(description, draw) {
    const frame = Charts.frame(description);
    plots.push(() => draw(frame));
    return frame;
  }

  function half(card) {
    card.classList.add("half");
    return card;
  }

  function headline(trial) {
    const [all] = trial.groups;
    const unfinished = Object.entries(trial.unfinished)
      .map(([reason, jobs]) => `${Format.number(jobs)} ${reason}`);
    return tiles([
      {label: "Jobs", value: Format.number(all.jobs),
        detail: unfinished.length > 0 ? `Never finished: ${unfinished.join(", ")}` :
          `over ${Format.duration(trial.end - trial.start)}`},
      {label: "Utilisation", value: Format.percent(trial.utilisation),
        detail: trial.utilisation_while_waiting !== null &&
          `${Format.percent(trial.utilisation_while_waiting)} while jobs waited`},
      {label: "Mean wait", value: Format.duration(all.wait_mean),
        detail: `95% within ${Format.duration(all.wait_p95)}`},
      {label: "Evictions", value: Format.number(all.evictions),
        detail: `${hours(all.lost_seconds)} weighted hours lost`},
    ]);
  }

  function remarks(trial) {
    const [all] = trial.groups;
    const lines = [
      all.overruns > 0 && `${Format.count(all.overruns, "job")} stopped at MaxRuntime.`,
      trial.held_core_seconds > 0 &&
        `Holds for wide jobs cost ${hours(trial.held_core_seconds)} idle core-hours.`,
      trial.delay_max > 0 && `Changes waited ${Format.duration(trial.delay_mean)} for a cycle on ` +
        `average, and ${Format.duration(trial.delay_max)} at most.`,
    ].filter(Boolean);
    return lines.length > 0 && note(lines.join(" "));
  }

  // The busiest groups have a colour each, the same in every plot.
  const plotted = [...new Set(trials.flatMap((trial) => trial.timeline)
    .sort((a, b) => sum(b.running) - sum(a.running)).map((one) => one.group))]
    .slice(0, MOST_SERIES - 1);

  function overTime(trial, kind, description) {
    if (!(trial.timeline[0]?.running.length > 0)) return element("p", {class: "empty"}, "No job ran.");
    const steps = trial.timeline[0].running.map((_, i) => trial.start + i * trial.step);
    const times = [...steps, trial.end];
    const merged = (parts) =>
      times.map((_, i) => sum(parts.map((one) => one[kind][Math.min(i, steps.length - 1)])));
    const series = plotted.flatMap((label, colour) => {
      const parts = trial.timeline.filter((one) => one.group === label);
      return parts.length > 0 ? [{label, colour, values: merged(parts)}] : [];
    });
    const others = trial.timeline.filter((one) => !plotted.includes(one.group));
    if (others.length > 0) series.push({label: "other groups", colour: MOST_SERIES - 1, values: merged(others)});
    if (kind === "running") {
      series.push({label: "pool size", colour: "--muted", dashed: true, values: times.map(() => trial.pool_size)});
    }
    return plot(description, (frame) =>
      Charts.overTime(frame, {times, series, unit: "weight", stacked: true, stepped: true}));
  }

  function groupBars(trial, description, format, series) {
    const groups = trial.groups.filter((group) => group.jobs > 0 && (group.depth > 0 || trial.groups.length === 1))
      .sort((a, b) => a.depth - b.depth).slice(0, MOST_BARS);
    if (groups.length === 0) return element("p", {class: "empty"}, "No group had jobs.");
    return plot(description, (frame) => Charts.bars(frame, {
      labels: groups.map((group) => group.name), format,
      series: series.map(([label, field, colour]) => ({label, colour, values: groups.map((group) => group[field])})),
    }));
  }

  const services = (title, rows) => table([
    {title, class: "name", cell: (row) => indented(row.depth ?? 0, row.name)},
    figure("Jobs", (row) => Format.number(row.jobs), true),
    figure("Promised", (row) => Format.percent(row.promised_share)),
    figure("Due", (row) => Format.percent(row.due_share), true),
    figure("Delivered", (row) => Format.percent(row.delivered_share)),
    figure("Mean wait", (row) => Format.duration(row.wait_mean)),
    figure("Median", (row) => Format.duration(row.wait_median), true),
    figure("95%", (row) => Format.duration(row.wait_p95), true),
    figure("Longest", (row) => Format.duration(row.wait_max), true),
    figure("Evictions", (row) => Format.number(row.evictions), true),
    figure("Hours lost", (row) => hours(row.lost_seconds), true),
  ], rows);

  const bookings = (rows) => table([
    {title: "Booking", class: "name", cell: (row) => row.id},
    {title: "Group", class: "extra", cell: (row) => row.group},
    {title: "Status", cell: ({status}) => element("span", {class: status === "accepted" ? "good" : "bad"}, status)},
    figure("Core-hours", (row) => hours(row.booked_core_seconds)),
    figure("Used", (row) => hours(row.used_core_seconds)),
    figure("Jobs started", (row) => `${Format.number(row.started)} of ${Format.number(row.jobs)}`, true),
    figure("Mean late", (row) => Format.duration(row.late_mean), true),
    figure("Latest", (row) => Format.duration(row.late_max), true),
  ], rows);

  const trialCards = (trial, n) => [
    element("h2", {}, `With ${nameOf(trial)}`),
    headline(trial),
    remarks(trial),
    half(section(`running-${n}`, "Running", overTime(trial, "running", "Weight in use by group, over time"))),
    half(section(`waiting-${n}`, "Waiting", overTime(trial, "waiting", "Weight waiting by group, over time"))),
    half(section(`shares-${n}`, "Share of the pool",
      groupBars(trial, "Promised, due and delivered share by group", Format.percent,
        [["promised", "promised_share", 9], ["due", "due_share", 5], ["delivered", "delivered_share", 0]]),
      note("Promised is the quota. Due is the part of it that the group had jobs for."))),
    half(section(`waits-${n}`, "Waits",
      groupBars(trial, "Waits by group", Format.duration,
        [["median", "wait_median", 2], ["mean", "wait_mean", 0], ["95%", "wait_p95", 1]]))),
    section(`groups-${n}`, "Groups", services("Group", trial.groups)),
    trial.bookings.length > 0 && section(`bookings-${n}`, "Bookings", bookings(trial.bookings),
      trial.bookings.filter((one) => one.reason).map((one) => note(`${one.id}: ${one.reason}.`))),
    section(`submitters-${n}`, "Submitters", element("details", {open: trial.submitters.length <= 20},
      element("summary", {}, Format.count(trial.submitters.length, "submitter")),
      services("Submitter", trial.submitters))),
  ];

  function differences(title, rows) {
    const change = (field, format) => ({before, after}) => {
      const [was, is] = [format(before[field]), format(after[field])];
      return was === is ? was : `${was} → ${is}`;
    };
    return table([
      {title, class: "name", cell: (row) => row.name},
      {title: "Verdict", cell: ({verdict}) => element("span", {class: {gains: "good", loses: "bad"}[verdict]}, verdict)},
      figure("Mean wait", change("wait_mean", Format.duration)),
      figure("95%", change("wait_p95", Format.duration), true),
      figure("Hours lost", change("lost_seconds", hours), true),
      figure("Unfinished", change("unfinished", Format.number), true),
    ], rows);
  }

  function comparison({groups, submitters}) {
    const count = (verdict) => Format.number(submitters.filter((one) => one.verdict === verdict).length);
    const shown = groups.slice(0, MOST_BARS);
    const waits = (frame) => Charts.bars(frame, {
      labels: shown.map((group) => group.name), format: Format.duration,
      series: ["before", "after"].map((side, n) =>
        ({label: nameOf(trials[n]), colour: [9, 0][n], values: shown.map((group) => group[side].wait_mean)})),
    });
    return section("comparison", `Who gains and who loses by ${nameOf(DATA.compare)}`,
      groups.length > 0 && [plot("Mean wait by group, under each configuration", waits), differences("Group", groups)],
      element("details", {open: submitters.length <= 20},
        element("summary", {}, `Submitters who gain: ${count("gains")}; who lose: ${count("loses")}; neither: ${count("same")}`),
        differences("Submitter", submitters)));
  }

  document.body.append(
    element("header", {}, element("h1", {}, "Parley simulation"),
      note(`${DATA.workload}, in a pool of ${Format.number(DATA.pool_size)}`,
        DATA.left_out > 0 && `; ${Format.count(DATA.left_out, "record")} left out`)),
    element("main", {}, DATA.differences && comparison(DATA.differences), trials.flatMap(trialCards)));
  for (const draw of plots) draw();
})();
