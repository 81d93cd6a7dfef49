"use strict";

// Each reservable group's plan as a timeline: its capacity, and its bookings stacked under that.
function plansPanel() {
  const MOST_SERIES = 8;
  const MOST_STEPS = 600;
  const REFRESH_SECONDS = 30;
  const RESOURCES = {
    cpus: {title: "Cores", scale: 1, format: Format.number},
    gpus: {title: "GPUs", scale: 1, format: Format.number},
    memory: {title: "Memory", scale: 2 ** 20, format: Format.bytes},
    disk: {title: "Disk", scale: 2 ** 10, format: Format.bytes},
  };

  const resource = Panels.select("Resource", Object.entries(RESOURCES).map(([key, {title}]) => [key, title]));
  const period = Panels.select("Period", [["86400", "Next day"], ["3600", "Next hour"],
    ["604800", "Next week"], ["2592000", "Next 30 days"]]);
  const list = Dom.element("div", {class: "plans"});
  const card = Panels.card({id: "plans", title: "Reservation plans", controls: [resource, period]}, list);
  const timelines = new Map();
  let shown = {};
  let latest = 0;

  for (const control of [resource, period]) {
    control.addEventListener("change", () => {
      shown = {};
      Panels.changed(control);
    });
  }

  // What the runs, each {start, end, ...}, hold at each of the times. Both are in order.
  function sample(runs, key, times) {
    let next = 0;
    return times.map((time) => {
      while (next < runs.length && runs[next].end <= time) next++;
      return runs[next]?.start <= time ? runs[next][key] : 0;
    });
  }

  // Every time at which something changes; or, of too many, the fullest moment of each stretch.
  function timesToDraw(plan, bookings, key, {since, until}) {
    const runs = [plan.load, ...bookings.map((one) => one.allocation)].flat();
    const times = [...new Set([since, ...runs.flatMap(({start, end}) => [start, end])])]
      .filter((time) => time < until).sort((a, b) => a - b);
    if (times.length <= MOST_STEPS) return {times, moments: times};
    const length = (until - since) / MOST_STEPS;
    const starts = Array.from({length: MOST_STEPS}, (_, i) => since + i * length);
    const fullest = sample(plan.load, key, starts).map((load, i) => ({time: starts[i], load}));
    sample(plan.load, key, times).forEach((load, i) => {
      const stretch = Math.floor((times[i] - since) / length);
      if (load > fullest[stretch].load) fullest[stretch] = {time: times[i], load};
    });
    return {times: starts, moments: fullest.map(({time}) => time)};
  }

  function largest(bookings) {
    const size = ({allocation}) => sum(allocation.map(({start, end, cpus}) => (end - start) * cpus));
    const chosen = bookings.map((one) => [size(one), one]).filter(([area]) => area > 0)
      .sort((a, b) => b[0] - a[0]).slice(0, MOST_SERIES).map(([, one]) => one);
    return bookings.filter((one) => chosen.includes(one));
  }

  // The server gives cores for each booking that the reader may list, and all else as a total.
  function draw(frame, plan, span) {
    const key = resource.value;
    const {scale, format, title} = RESOURCES[key];
    const named = key === "cpus" ? largest(plan.bookings) : [];
    const {times, moments} = timesToDraw(plan, named, key, span);
    const series = named.map(({id, name, owner, allocation}) =>
      ({label: `${name || id} (${owner})`, values: sample(allocation, key, moments)}));
    const rest = sample(plan.load, key, moments)
      .map((all, i) => all - sum(series.map(({values}) => values[i])));
    if (rest.some((amount) => amount > 1e-6)) {
      series.push(named.length > 0 ? {label: "Others", values: rest, colour: 9} : {label: "Booked", values: rest});
    }
    series.push({label: "Capacity", values: times.map(() => plan.capacity[key]), colour: "--text", dashed: true});
    Charts.overTime(frame, {
      times: [...times, span.until],
      series: series.map((one) =>
        ({...one, values: [...one.values, one.values.at(-1)].map((amount) => amount * scale)})),
      unit: title, format, stacked: true, stepped: true,
    });
  }

  function timelineOf(group) {
    if (!timelines.has(group)) {
      const [frame, note] = [Charts.frame(`The plan of ${group}`), Dom.note()];
      const element = Dom.element("div", {}, Dom.element("h3", {}, group), note, frame);
      timelines.set(group, {element, frame, note});
    }
    return timelines.get(group);
  }

  function describe({capacity, booked, reservations, displaced}) {
    return `${Format.number(booked)} of ${Format.count(capacity, "core")} booked now; ` +
      Format.count(reservations, "reservation") +
      (displaced > 0 ? `, and ${Format.number(displaced)} displaced` : "");
  }

  async function refresh({time, plans: totals}) {
    card.hidden = totals.length === 0;
    const state = JSON.stringify(totals);
    if (card.hidden || (state === shown.state && time < shown.time + REFRESH_SECONDS)) return;
    const turn = ++latest;
    const reply = await Api.get("plans", {since: time, until: time + Number(period.value)});
    if (turn !== latest) return;
    shown = {state, time};
    list.replaceChildren(...reply.plans.map(({group}) => timelineOf(group).element));
    for (const {group, ...figures} of totals) timelineOf(group).note.textContent = describe(figures);
    for (const plan of reply.plans) draw(timelineOf(plan.group).frame, plan, reply);
  }

  card.hidden = true;
  return {element: card, refresh};
}

// It appears once a machine has been held.
function holdsPanel() {
  const hours = (seconds) => seconds / 3600;
  const place = Panels.slot((holds, held, seconds) => [
    Dom.table([
      {title: "Machine", class: "name", cell: (hold) => hold.machine},
      {title: "For job", cell: (hold) => hold.job},
      {title: "Submitter", class: "name extra", cell: (hold) => Panels.breakable(hold.submitter)},
      {title: "Since", class: "extra", cell: (hold) => Format.time(hold.since)},
      {title: "Ready by", class: "extra", cell: (hold) => Format.time(hold.ready_at)},
      figureColumn("Idle cores", (hold) => hold.idle_cores),
      figureColumn("Core-hours", (hold) => hours(hold.idle_core_seconds)),
    ], holds, "No machine is held now."),
    Dom.note(held > holds.length ? `The ${holds.length} costliest of ${Format.number(held)}. ` : "",
      `Holding room for wide jobs has cost ${Format.number(hours(seconds))} idle core-hours so far.`),
  ]);
  const card = Panels.card({id: "holds", title: "Machines held for wide jobs"}, place.element);

  function refresh({holds, held_machines: held, idle_core_seconds: seconds}) {
    card.hidden = held === 0 && seconds === 0;
    place.show(holds, held, seconds);
  }
  card.hidden = true;
  return {element: card, refresh};
}
