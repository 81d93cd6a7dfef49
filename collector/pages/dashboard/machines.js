"use strict";

const amountOf = (stock, figure) => (stock.in_bytes ? Format.bytes : Format.number)(stock[figure]);

const stockMeter = (stock) => Dom.meter({
  value: stock.used, whole: stock.allocatable,
  label: `${stock.name}: ${Format.percent(stock.used / stock.allocatable)} used`,
});

const NO_MACHINES = "The pool has no machines. 'parley worker' offers it a host.";

function resourcesPanel() {
  const amount = (title, figure) => ({title, class: "number", cell: (one) => amountOf(one, figure)});
  const place = Panels.slot((resources) => Dom.table([
    {title: "Resource", class: "name", cell: (one) => one.name},
    {title: "", class: "gauge extra", cell: stockMeter},
    amount("Allocatable", "allocatable"), amount("Used", "used"), amount("Free", "free"),
  ], resources, NO_MACHINES));
  return {
    element: Panels.card({id: "resources", title: "Resources", half: true}, place.element),
    refresh: ({resources}) => place.show(resources),
  };
}

function machinesPanel() {
  const {element} = Dom;
  const stockIn = (machine, name) => machine.resources.find((stock) => stock.name === name);
  const cell = (stock) => stock && element("div", {class: "stock"},
    element("div", {class: "note"},
      element("b", {"data-resource": stock.name},
        `${amountOf(stock, "used")} of ${amountOf(stock, "allocatable")}`),
      element("span", {}, `${amountOf(stock, "free")} free`)),
    stockMeter(stock));

  return Panels.listing({
    id: "machines", title: "Machines", route: "dashboard/machines", size: 10, hint: "Machine",
    whenEmpty: NO_MACHINES,
    note: "Each resource shows what is used of what is allocatable, and what is free.",
    states: ({machines}) => [["", "All machines"], ...Object.keys(machines).map((state) => [state, state])],
    columns: (rows, resources) => [
      {title: "Machine", class: "name", cell: (machine) => machine.name},
      {title: "State", cell: (machine) => Panels.badge(machine.state)},
      figureColumn("Jobs", (machine) => machine.jobs, "extra"),
      ...resources.filter((name) => rows.some((machine) => stockIn(machine, name))).map((name) =>
        ({title: name, class: "resource", cell: (machine) => cell(stockIn(machine, name))})),
    ],
  });
}
