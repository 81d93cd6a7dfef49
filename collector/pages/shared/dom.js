"use strict";

// Builds elements. Text is only ever added as text, so a name cannot become markup.
const Dom = (() => {
  // element("p", {class: "note"}, "text", child, [more]). An attribute such as "onclick" is a
  // listener. Whatever is null, undefined or false is left out.
  function element(tag, attributes = {}, ...children) {
    const present = (value) => value !== null && value !== undefined && value !== false;
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) {
      if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
      else if (present(value)) made.setAttribute(name, value);
    }
    made.append(...children.flat().filter(present));
    return made;
  }

  const note = (...text) => element("p", {class: "note"}, ...text);

  const section = (id, title, ...children) =>
    element("section", {id, class: "card"}, element("h2", {}, title), ...children);

  // A row of headline figures, each {label, value, detail}.
  const tiles = (figures) =>
    element("dl", {class: "tiles"}, figures.map(({label, value, detail}) =>
      element("div", {}, element("dt", {}, label), element("dd", {}, value),
        detail && element("dd", {class: "note"}, detail))));

  // Each column is {title, cell: row => text or element, class}. The class "number" aligns to the
  // right, "name" and "prose" wrap, and "extra" hides on a narrow screen.
  function table(columns, rows, whenEmpty = "None.") {
    if (rows.length === 0) return element("p", {class: "empty"}, whenEmpty);
    const heads = columns.map((column) =>
      element("th", {scope: "col", class: column.class}, column.title));
    const line = (row) => element("tr", {}, columns.map((column) =>
      element("td", {class: column.class}, column.cell(row))));
    return element("div", {class: "scroll"}, element("table", {},
      element("thead", {}, element("tr", {}, heads)), element("tbody", {}, rows.map(line))));
  }

  function indented(depth, ...children) {
    const made = element("div", {}, ...children);
    made.style.paddingLeft = `${Math.min(depth, 8) * 0.9}em`;
    return made;
  }

  // A bar filled to `value` of `whole`, paler up to `wanted`, with a tick at `mark`.
  function meter({value, whole, wanted, mark, label}) {
    const part = (kind, amount) => {
      if (amount === undefined || amount === null) return null;
      const made = element("span", {class: kind});
      made.style.width = `${whole > 0 ? Math.min(100, (100 * amount) / whole) : 0}%`;
      return made;
    };
    return element("div", {class: "meter", role: "img", "aria-label": label, title: label},
      part("wanted", wanted), part("value", value), part("mark", mark));
  }

  return {element, note, section, tiles, table, indented, meter};
})();
