"use strict";

// Lays out the panels, keeps them fresh, and says so when it cannot.
(() => {
  const REFRESH_MS = 5000;
  const find = (selector) => document.querySelector(selector);
  const panels = [headlinePanel(), groupsPanel(), usagePanel(), resourcesPanel(), reasonsPanel(),
    plansPanel(), holdsPanel(), usersPanel(), queuePanel(), machinesPanel(), cyclesPanel()];
  let summary = null;
  let timer = null;

  function showPool(shown) {
    find("main").hidden = find("nav").hidden = find("#updated").hidden = !shown;
    find("#sign-out").hidden = !shown || !Api.token();
    find("#sign-in").hidden = shown;
  }

  function showTrouble(text) {
    find("#trouble").hidden = !text;
    find("#trouble").textContent = text;
    find("main").classList.toggle("stale", Boolean(text));
  }

  function report(failure) {
    if (!(failure instanceof Api.Failure)) throw failure;
    if (failure.status === 401 || failure.status === 403) {
      Api.forgetToken();
      showTrouble("");
      showPool(false);
      find("#refusal").textContent = `${failure.message}.`;
      return;
    }
    const unreachable = failure.status === 0 || failure.status === 502;
    showTrouble(`${unreachable ? "The server is unreachable" : "The server refused"}: ${failure.message}. ` +
      (summary ? `These figures are from ${Format.time(summary.time)}. ` : "") + "Trying again…");
  }

  async function refresh() {
    clearTimeout(timer);
    try {
      summary = await Api.get("dashboard/summary");
      showPool(true);
      find("#pool").textContent = summary.pool;
      document.title = `${summary.pool} · Parley`;
      await Promise.all(panels.map((panel) => panel.refresh(summary)));
      find("#updated").textContent = `Updated ${Format.instant(summary.time)}`;
      showTrouble("");
    } catch (failure) {
      report(failure);
    } finally {
      clearTimeout(timer);
      if (find("#sign-in").hidden && !document.hidden) timer = setTimeout(refresh, REFRESH_MS);
    }
  }

  for (const panel of panels) {
    find("main").append(panel.element);
    panel.element.addEventListener("wanted", () => panel.refresh(summary).catch(report));
  }
  find("#sign-in").addEventListener("submit", (event) => {
    event.preventDefault();
    Api.setToken(find("#token").value.trim());
    event.target.reset();
    refresh();
  });
  find("#sign-out").addEventListener("click", () => {
    Api.forgetToken();
    location.reload();
  });
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  addEventListener("hashchange", () => Api.takeKeyFromAddress() && refresh());

  Api.takeKeyFromAddress();
  refresh();
})();
