"use strict";

// The headline figures, or what to do about an empty pool.
function headlinePanel() {
  const {element} = Dom;
  const advice = (text, command) => element("p", {class: "card empty"},
    text, " ", element("code", {}, command), ".");

  const place = Panels.slot(({machines, jobs, slots, resources}, lastCycle) => {
    const hosts = sum(Object.values(machines));
    if (hosts + sum(Object.values(jobs)) === 0) {
      return advice("This pool is empty: it has no machines and no jobs. Offer it a host with",
        "parley worker");
    }
    const cores = resources.find(({name}) => name === "Cpus") ?? {allocatable: 0, used: 0};
    return Dom.tiles([
      {label: "Cores in use",
        value: Format.percent(cores.allocatable > 0 ? cores.used / cores.allocatable : null),
        detail: `${Format.number(cores.used)} of ${Format.number(cores.allocatable)}`},
      {label: "Running jobs", value: Format.number(jobs.running),
        detail: `${Format.number(jobs.starting)} starting`},
      {label: "Waiting jobs", value: Format.number(jobs.waiting),
        detail: `${Format.number(jobs.held)} held`},
      {label: "Machines", value: Format.number(hosts),
        detail: Format.count(slots, "slot") +
          (machines.offline > 0 ? `, ${Format.number(machines.offline)} offline` : "")},
      {label: "Last cycle", value: Format.duration(lastCycle?.seconds),
        detail: lastCycle ? `at ${Format.instant(lastCycle.time)}` : "none yet"},
    ]);
  });
  place.element.id = "headline";

  function refresh({machines, jobs, slots, resources, recent_cycles: cycles}) {
    place.show({machines, jobs, slots, resources}, cycles.at(-1));
  }
  return {element: place.element, refresh};
}

function cyclesPanel() {
  const frame = Charts.frame("The time that each recent cycle took");
  const note = Dom.note();

  function refresh({recent_cycles: cycles, cycles: count, matches}) {
    frame.hidden = cycles.length === 0;
    note.textContent = "No cycle has ended yet.";
    if (frame.hidden) return;
    const seconds = cycles.map((cycle) => cycle.seconds);
    const sorted = [...seconds].sort((a, b) => a - b);
    note.textContent = `Median ${Format.duration(sorted[Math.floor(sorted.length / 2)])}, ` +
      `longest ${Format.duration(sorted.at(-1))}. Since the server started: ` +
      `${Format.count(count, "cycle")}, ${Format.count(matches, "job")} matched.`;
    Charts.overTime(frame, {
      times: cycles.map((cycle) => cycle.time),
      series: [{label: "Cycle", values: seconds}],
      format: Format.duration,
      dots: true,
    });
  }
  return {element: Panels.card({id: "cycles", title: "Cycle times"}, frame, note), refresh};
}
