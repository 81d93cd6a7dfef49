"use strict";

// Usage over time, from the ledger: of the whole pool by group or by user, or within one group.
function usagePanel() {
  const MOST_SERIES = 8;
  const STEPS = 120;
  const BY_USER = "by user";  // No group's name has a space.
  const WHOLE_POOL = [["", "By group"], [BY_USER, "By user"]];

  const scope = Panels.select("Whose usage", WHOLE_POOL);
  const period = Panels.select("Period", [["3600", "Last hour"], ["86400", "Last day"],
    ["604800", "Last week"], ["2592000", "Last 30 days"], ["31536000", "Last year"]]);
  const frame = Charts.frame("Usage over time");
  const empty = Dom.element("p", {class: "empty"});
  let goodUntil = 0;
  let latest = 0;

  for (const control of [scope, period]) {
    control.addEventListener("change", () => {
      goodUntil = 0;
      Panels.changed(control);
    });
  }

  // The largest accounts in their own order, so that colours stay put, and then the rest as one.
  function stack(accounts, whole, restLabel) {
    const totals = new Map(accounts.map((account) => [account, sum(account.usage)]));
    const largest = accounts.filter((account) => totals.get(account) > 0)
      .sort((a, b) => totals.get(b) - totals.get(a)).slice(0, MOST_SERIES);
    const series = accounts.filter((account) => largest.includes(account))
      .map(({name, usage}) => ({label: name, values: usage}));
    const rest = whole.map((all, i) =>
      all === null ? null : Math.max(0, all - sum(series.map(({values}) => values[i]))));
    if (rest.some((usage) => usage > 1e-6)) {
      series.push(series.length > 0 ? {label: "Others", values: rest, colour: 9} :
        {label: restLabel, values: rest});
    }
    return series;
  }

  function byUser({accounts, steps}) {
    const whole = steps.map((step, i) =>
      step.recorded_seconds > 0 ? sum(accounts.map(({usage}) => usage[i])) : null);
    return stack(accounts, whole, "All users");
  }

  function byGroup({accounts}) {
    Panels.offer(scope, [...WHOLE_POOL,
      ...accounts.filter(({parent}) => parent).map(({name}) => [name, name])]);
    const top = accounts.find(({name, parent}) => scope.value ? name === scope.value : !parent);
    if (!top) return [];
    const members = accounts.filter(({parent}) => parent === top.name);
    const limit = {label: top.parent ? "Quota" : "Pool size", values: top.quota, colour: "--text", dashed: true};
    return [...stack(members, top.usage, top.parent ? top.name : "All users"), limit];
  }

  async function refresh({time}) {
    if (time < goodUntil) return;
    const step = Number(period.value) / STEPS;
    const since = (Math.floor(time / step) + 1 - STEPS) * step;
    const by = scope.value === BY_USER ? "user" : "group";
    const turn = ++latest;
    const reply = await Api.get("usage/series", {since, until: time + 1, step, by}).catch((failure) => {
      // Too many accounts to plot are no reason to doubt the other panels.
      if (failure.status !== 400) throw failure;
      return {refusal: failure.message};
    });
    if (turn !== latest) return;

    const series = reply.refusal ? [] : (by === "user" ? byUser : byGroup)(reply);
    empty.textContent = reply.refusal ?? "No usage is recorded for this period.";
    const recorded = series.some(({values}) => values.some((value) => value > 0));
    [frame.hidden, empty.hidden] = [!recorded, recorded];
    if (!recorded) return;
    goodUntil = time + Math.min(step / 2, 300);
    // Each figure holds for its whole step, and a young pool's record fills the plot.
    const first = Math.max(0, reply.steps.findIndex((one) => one.recorded_seconds > 0));
    Charts.overTime(frame, {
      times: [...reply.steps.slice(first).map((one) => one.since), reply.until],
      series: series.map((one) => ({...one, values: [...one.values.slice(first), one.values.at(-1)]})),
      unit: "Slot weight", stacked: true, stepped: true,
    });
  }

  frame.hidden = empty.hidden = true;
  const heading = {id: "usage", title: "Usage over time", half: true, controls: [scope, period]};
  return {element: Panels.card(heading, frame, empty), refresh};
}
