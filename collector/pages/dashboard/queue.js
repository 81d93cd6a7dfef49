"use strict";

// The negotiator's reasons in plain words. `subject` is the group or the limit in the way.
const REASONS = {
  "fits-nowhere": () => "No machine would take it, even when empty",
  "busy": () => "The machines that would take it are in use",
  "fair-share": () => "The room went to others, by fair share",
  "group-quota": (subject) => `${subject || "Its group"} is at its quota`,
  "wider-than-quota": (subject) => `It is wider than the quota of ${subject || "its group"}`,
  "ceiling": () => "Its submitter is at their ceiling",
  "concurrency-limit": (subject) => `${subject ? `The limit ${subject}` : "A limit"} is used up`,
  "placement": () => "A rule of placement objects",
  "gang": () => "Too few of its gang can start together",
  "reserved": () => "The room is held or booked, or its booking has not begun",
  "pending": () => "No cycle has given a reason yet",
};

const reasonInWords = (reason, subject) => REASONS[reason]?.(subject) ?? reason;

function reasonsPanel() {
  const place = Panels.slot((reasons, limits) => {
    const rows = Object.entries(reasons).filter(([, jobs]) => jobs > 0).sort((a, b) => b[1] - a[1]);
    const all = sum(Object.values(reasons));
    const waiting = Dom.table([
      {title: "Reason", class: "prose", cell: ([reason]) => reasonInWords(reason)},
      {title: "", class: "gauge", cell: ([, jobs]) =>
        Dom.meter({value: jobs, whole: all, label: Format.percent(jobs / all)})},
      figureColumn("Jobs", ([, jobs]) => jobs),
    ], rows, "No job is waiting.");
    return [waiting, limits.length > 0 && Dom.element("br"), limits.length > 0 && Dom.table([
      {title: "Concurrency limit", class: "name", cell: (limit) => limit.name},
      figureColumn("Used", (limit) => limit.used),
      figureColumn("Size", (limit) => limit.size),
    ], limits)];
  });
  return {
    element: Panels.card({id: "reasons", title: "Why jobs wait", half: true}, place.element),
    refresh: ({reasons, limits}) => place.show(reasons, limits),
  };
}

function queuePanel() {
  function detail(job) {
    if (job.state === "held") return job.hold_reason;
    if (job.state !== "waiting") return job.slot && `On ${job.slot}`;
    return reasonInWords(job.reason, job.subject) + (job.objection ? `: ${job.objection}` : "");
  }

  const request = ({cpus, memory, gpus}) => [
    cpus > 0 && Format.count(cpus, "core"),
    memory > 0 && Format.bytes(memory),
    gpus > 0 && Format.count(gpus, "GPU"),
  ].filter(Boolean).join(", ");

  return Panels.listing({
    id: "queue", title: "Queue", route: "dashboard/jobs", size: 15, hint: "User or job id",
    whenEmpty: "The queue is empty.",
    states: ({jobs, reasons}) => [["", "All jobs"],
      ...Object.keys(jobs).map((state) => [state, state]),
      ...Object.keys(reasons).map((reason) => [reason, `waiting: ${reason}`])],
    columns: () => [
      {title: "Job", cell: (job) => job.id},
      {title: "Submitter", class: "name", cell: (job) => Panels.breakable(job.submitter)},
      {title: "State", cell: (job) => Panels.badge(job.state)},
      {title: "Since", class: "extra", cell: (job) => Format.time(job.since)},
      {title: "Asks for", class: "extra", cell: request},
      {title: "Reason or slot", class: "prose", cell: detail},
    ],
  });
}
