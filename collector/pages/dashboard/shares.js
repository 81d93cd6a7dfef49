"use strict";

function groupsPanel() {
  // A subgroup stands under its parent, and so needs only the last part of its name.
  function name(group, shown) {
    if (group.depth === 0) return "Whole pool";
    const under = group.depth > 1 && shown.some((other) => other.name === group.parent);
    const text = under ? group.name.slice(group.parent.length + 1) : group.name;
    return Dom.indented(group.depth, Dom.element("span", {title: group.name}, text));
  }

  // Demand dates from the start of the last cycle, which may have met all of it.
  function gauge(group, shown) {
    const {usage, quota, demand, jobs} = group;
    return Dom.meter({
      value: usage, mark: quota, wanted: jobs.waiting > 0 ? usage + demand : 0,
      whole: Math.max(...shown.flatMap((other) => [other.quota, other.usage])),
      label: `Uses ${Format.number(usage)} of a quota of ${Format.number(quota)}` +
        (group.accept_surplus ? "" : ", and takes no surplus"),
    });
  }

  return Panels.listing({
    id: "groups", title: "Quotas", half: true, route: "dashboard/groups", size: 20, hint: "Group",
    whenEmpty: "No cycle has ended yet.",
    note: "In slot weight. The bar is usage, its pale part demand, and the tick the quota.",
    columns: (rows) => [
      {title: "Group", class: "name", cell: (group) => name(group, rows)},
      {title: "", class: "gauge", cell: (group) => gauge(group, rows)},
      figureColumn("Quota", (group) => group.quota),
      figureColumn("Usage", (group) => group.usage),
      figureColumn("Demand", (group) => group.demand),
      {title: "Surplus", class: "number extra", cell: ({usage, quota, accept_surplus: accepts}) =>
        accepts || usage > quota + 1e-9 ? Format.number(Math.max(0, usage - quota)) : "capped"},
    ],
  });
}

function usersPanel() {
  return Panels.listing({
    id: "users", title: "Users", route: "dashboard/users", size: 10, hint: "User",
    whenEmpty: "Nobody has used this pool yet.",
    note: "The busiest come first. A lower priority figure is served sooner.",
    columns: () => [
      {title: "Submitter", class: "name", cell: (user) => Panels.breakable(user.name)},
      {title: "Group", class: "name extra", cell: (user) => user.group},
      figureColumn("Usage", (user) => user.usage),
      figureColumn("Demand", (user) => user.demand, "extra"),
      figureColumn("Running", (user) => user.jobs.running, "extra"),
      figureColumn("Waiting", (user) => user.jobs.waiting),
      figureColumn("Held", (user) => user.jobs.held, "extra"),
      figureColumn("Priority", (user) => user.priority),
      figureColumn("Hours used", (user) => user.accumulated_seconds / 3600, "extra"),
    ],
  });
}
