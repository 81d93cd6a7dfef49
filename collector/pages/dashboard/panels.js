"use strict";

const sum = (figures) => figures.reduce((total, figure) => total + figure, 0);

const figureColumn = (title, figure, extra = "") =>
  ({title, class: `number ${extra}`, cell: (row) => Format.number(figure(row))});

// The parts that panels are made of. A panel is {element, refresh(summary)}.
const Panels = (() => {
  const {element} = Dom;

  function card({id, title, half, controls = []}, ...children) {
    return element("section", {id, class: half ? "card half" : "card"},
      element("div", {class: "heading"}, element("h2", {}, title), controls), ...children);
  }

  // A place that is redrawn only when its figures change, so that selected text stays selected.
  function slot(draw) {
    const place = element("div");
    let shown;
    function show(...figures) {
      const text = JSON.stringify(figures);
      if (text === shown) return;
      shown = text;
      const scrolled = place.querySelector(".scroll")?.scrollLeft ?? 0;
      place.replaceChildren(...[draw(...figures)].flat().filter(Boolean));
      place.querySelector(".scroll")?.scrollTo(scrolled, 0);
    }
    return {element: place, show};
  }

  // Each choice is [value, text]. What is chosen stays so, if it is still on offer.
  function offer(select, choices) {
    const offered = [...select.options].map((option) => [option.value, option.textContent]);
    if (JSON.stringify(offered) === JSON.stringify(choices)) return select;
    const chosen = select.value;
    select.replaceChildren(...choices.map(([value, text]) =>
      element("option", {value, selected: value === chosen}, text)));
    return select;
  }

  const select = (label, choices) => offer(element("select", {"aria-label": label}), choices);
  const badge = (state) => element("span", {class: `state ${state}`}, state);

  // A long name breaks best at a dot or before its domain.
  const breakable = (name) => name.split(/(?=@)|(?<=\.)/).flatMap((part) => [part, element("wbr")]);

  // Asks main.js to refresh one panel now.
  const changed = (control) => control.dispatchEvent(new Event("wanted", {bubbles: true}));

  // A table that the server searches and pages. `columns` makes its columns from the rows and the
  // summary's resources; `states` makes the choices of its filter from the summary.
  function listing({id, title, half, route, size, columns, states, hint, whenEmpty, note}) {
    const search = element("input",
      {type: "search", placeholder: hint, "aria-label": `Search ${title}`, maxlength: 64});
    const filter = states && select("State", []);
    const table = slot((rows, resources, filtered) =>
      Dom.table(columns(rows, resources), rows, filtered ? "Nothing matches." : whenEmpty));
    const place = element("span", {class: "note"});
    const [back, next] = ["Previous", "Next"].map((text) => element("button", {}, text));
    const pager = element("div", {class: "pager", hidden: true}, place, back, next);
    let offset = 0;
    let latest = 0;

    function go(to) {
      offset = Math.max(0, to);
      changed(pager);
    }
    search.addEventListener("input", () => go(0));
    filter?.addEventListener("change", () => go(0));
    back.addEventListener("click", () => go(offset - size));
    next.addEventListener("click", () => go(offset + size));

    async function refresh(summary) {
      if (filter) offer(filter, states(summary));
      const wanted = {search: search.value, state: filter?.value ?? ""};
      const turn = ++latest;
      const {rows, total} = await Api.get(route, {...wanted, offset, limit: size});
      if (turn !== latest) return;
      if (rows.length === 0 && offset > 0) return go(Math.floor((total - 1) / size) * size);
      table.show(rows, summary.resources.map(({name}) => name), Boolean(wanted.search || wanted.state));
      place.textContent = `${Format.number(offset + 1)}–${Format.number(offset + rows.length)} ` +
        `of ${Format.number(total)}`;
      pager.hidden = total <= size;
      back.disabled = offset === 0;
      next.disabled = offset + size >= total;
    }

    const controls = [filter, search].filter(Boolean);
    return {
      element: card({id, title, half, controls}, table.element, pager, note && Dom.note(note)),
      refresh,
    };
  }

  return {card, slot, offer, select, badge, breakable, changed, listing};
})();
