#include "accountant/ledger/migrations.h"

#include <array>

namespace parley::accountant {
namespace {

// Key columns come first: otherwise SQLite 3.40's quick_check calls a sound WITHOUT ROWID table
// damaged.
constexpr std::string_view kVersion1 = R"sql(
CREATE TABLE cycles (
  cycle INTEGER PRIMARY KEY,
  time INTEGER NOT NULL,
  charged_until INTEGER NOT NULL
);
CREATE TABLE match_rows (
  cycle INTEGER NOT NULL,
  position INTEGER NOT NULL,
  time INTEGER NOT NULL,
  job TEXT NOT NULL,
  machine TEXT NOT NULL,
  submitter TEXT NOT NULL,
  group_name TEXT NOT NULL,
  weight REAL NOT NULL,
  schedd TEXT NOT NULL,
  PRIMARY KEY (cycle, position)
) WITHOUT ROWID;
CREATE VIEW matches AS
  SELECT cycle, time, job, machine, submitter, group_name, weight, schedd, position FROM match_rows;
CREATE TABLE eviction_rows (
  cycle INTEGER NOT NULL,
  match_position INTEGER NOT NULL,
  position INTEGER NOT NULL,
  slot TEXT NOT NULL,
  job TEXT NOT NULL,
  schedd TEXT NOT NULL,
  submitter TEXT NOT NULL,
  group_name TEXT NOT NULL,
  weight REAL NOT NULL,
  run_seconds REAL NOT NULL,
  rule TEXT NOT NULL,
  PRIMARY KEY (cycle, match_position, position)
) WITHOUT ROWID;
CREATE VIEW evictions AS
  SELECT v.cycle, m.time, v.slot, v.job, v.schedd, v.submitter, v.group_name, v.weight, v.rule,
         v.run_seconds, v.run_seconds * v.weight AS lost_seconds, m.machine,
         m.job AS by_job, m.schedd AS by_schedd, m.submitter AS by_submitter,
         m.group_name AS by_group
  FROM eviction_rows v JOIN match_rows m ON m.cycle = v.cycle AND m.position = v.match_position;
CREATE TABLE submitters (
  name TEXT PRIMARY KEY,
  real_priority REAL NOT NULL DEFAULT 0.5 CHECK (real_priority > 0),
  factor REAL CHECK (factor > 0),
  floor REAL NOT NULL DEFAULT 0 CHECK (floor >= 0),
  ceiling REAL CHECK (ceiling >= 0),
  usage REAL NOT NULL DEFAULT 0,
  accumulated_seconds REAL NOT NULL DEFAULT 0,
  group_name TEXT NOT NULL DEFAULT '',
  policy_factor REAL,
  demand REAL NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE TABLE group_standings (
  name TEXT PRIMARY KEY,
  past_usage REAL NOT NULL,
  own_past_usage REAL NOT NULL,
  usage REAL NOT NULL,
  own_usage REAL NOT NULL,
  accumulated_seconds REAL NOT NULL
) WITHOUT ROWID;
CREATE TABLE group_shares (
  position INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  parent TEXT NOT NULL,
  quota_kind TEXT NOT NULL,
  configured_quota REAL NOT NULL,
  accept_surplus INTEGER NOT NULL,
  quota REAL NOT NULL,
  own_quota REAL NOT NULL,
  demand REAL NOT NULL,
  usage REAL NOT NULL,
  own_usage REAL NOT NULL
);
CREATE TABLE concurrency_limits (
  name TEXT PRIMARY KEY,
  size REAL NOT NULL,
  used REAL NOT NULL
) WITHOUT ROWID;
)sql";

// The live pool. Ads are JSON, and a job's holds only what it changes of its cluster's base.
constexpr std::string_view kVersion2 = R"sql(
CREATE TABLE clusters (
  cluster INTEGER PRIMARY KEY AUTOINCREMENT,
  reserved_by TEXT NOT NULL,
  owner TEXT NOT NULL DEFAULT '',
  digest TEXT NOT NULL DEFAULT '',
  size INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE cluster_bases (
  cluster INTEGER PRIMARY KEY,
  ad TEXT NOT NULL
);
CREATE TABLE jobs (
  cluster INTEGER NOT NULL,
  proc INTEGER NOT NULL,
  changes TEXT NOT NULL,
  PRIMARY KEY (cluster, proc)
) WITHOUT ROWID;
CREATE TABLE claims (
  claim INTEGER PRIMARY KEY AUTOINCREMENT,
  cluster INTEGER NOT NULL,
  proc INTEGER NOT NULL,
  machine TEXT NOT NULL,
  slot TEXT NOT NULL,
  incarnation TEXT NOT NULL,
  submitter TEXT NOT NULL,
  weight REAL NOT NULL,
  matched INTEGER NOT NULL,
  started INTEGER,
  lease INTEGER NOT NULL,
  evicted_by INTEGER NOT NULL,
  stop_reason TEXT NOT NULL,
  withdrawn INTEGER,
  piece TEXT NOT NULL,
  marks TEXT NOT NULL
);
CREATE INDEX claims_by_machine ON claims (machine);
CREATE TABLE claimed_machines (
  name TEXT PRIMARY KEY,
  speaker TEXT NOT NULL,
  incarnation TEXT NOT NULL,
  ad TEXT NOT NULL
);
CREATE TABLE finished_jobs (
  number INTEGER PRIMARY KEY,
  cluster INTEGER NOT NULL,
  time INTEGER NOT NULL,
  job TEXT NOT NULL,
  schedd TEXT NOT NULL,
  owner TEXT NOT NULL,
  submitter TEXT NOT NULL,
  group_name TEXT NOT NULL,
  status TEXT NOT NULL,
  exit_code INTEGER,
  exit_signal INTEGER,
  machine TEXT NOT NULL,
  command TEXT NOT NULL,
  submitted INTEGER NOT NULL,
  starts INTEGER NOT NULL,
  wall_seconds REAL NOT NULL,
  cpu_seconds REAL NOT NULL,
  memory_mb REAL NOT NULL,
  changes TEXT NOT NULL
);
CREATE INDEX finished_by_cluster ON finished_jobs (cluster, status, exit_code);
CREATE TABLE tokens (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  hash TEXT NOT NULL UNIQUE,
  user TEXT NOT NULL,
  roles TEXT NOT NULL,
  created INTEGER NOT NULL,
  revoked INTEGER
);
)sql";

// Dated usage, in thousandths of a weighted second, and the totals of detail that has rolled up.
// `kind` is an AccountKind and `unit` a TimeUnit. What an older ledger accumulated has no date.
constexpr std::string_view kVersion3 = R"sql(
CREATE TABLE usage_spans (
  since INTEGER PRIMARY KEY,
  until INTEGER NOT NULL,
  unit INTEGER NOT NULL,
  steady INTEGER NOT NULL
);
CREATE INDEX spans_by_unit ON usage_spans (unit, since);
CREATE TABLE usage_rows (
  kind INTEGER NOT NULL,
  since INTEGER NOT NULL,
  submitter TEXT NOT NULL,
  group_name TEXT NOT NULL COLLATE NOCASE,
  delivered REAL NOT NULL,
  promised REAL NOT NULL,
  due REAL NOT NULL,
  waiting REAL NOT NULL,
  PRIMARY KEY (kind, since, submitter, group_name)
) WITHOUT ROWID;
CREATE VIEW group_usage AS
  SELECT since, until, steady, group_name, delivered / 1000 AS delivered_seconds,
         promised / 1000 AS promised_seconds, due / 1000 AS due_seconds,
         waiting / 1000 AS waiting_seconds
  FROM usage_spans JOIN usage_rows USING (since) WHERE kind = 0;
CREATE VIEW submitter_usage AS
  SELECT since, until, steady, submitter, group_name, delivered / 1000 AS delivered_seconds,
         promised / 1000 AS promised_seconds, due / 1000 AS due_seconds,
         waiting / 1000 AS waiting_seconds
  FROM usage_spans JOIN usage_rows USING (since) WHERE kind = 1;
CREATE TABLE undated_rows (
  submitter TEXT PRIMARY KEY,
  delivered REAL NOT NULL
) WITHOUT ROWID;
CREATE VIEW undated_usage AS
  SELECT submitter, delivered / 1000 AS delivered_seconds FROM undated_rows;
CREATE TABLE activity_rows (
  month TEXT NOT NULL,
  submitter TEXT NOT NULL,
  group_name TEXT NOT NULL,
  last_time INTEGER NOT NULL,
  matches INTEGER NOT NULL DEFAULT 0,
  matched_weight REAL NOT NULL DEFAULT 0,
  evictions INTEGER NOT NULL DEFAULT 0,
  evicted_weight REAL NOT NULL DEFAULT 0,
  lost_seconds REAL NOT NULL DEFAULT 0,
  jobs INTEGER NOT NULL DEFAULT 0,
  wall_seconds REAL NOT NULL DEFAULT 0,
  cpu_seconds REAL NOT NULL DEFAULT 0,
  PRIMARY KEY (month, submitter, group_name)
) WITHOUT ROWID;
CREATE VIEW monthly_activity AS
  SELECT strftime('%Y-%m', time, 'unixepoch') AS month, submitter, group_name,
         sum(matches) AS matches, total(matched_weight) AS matched_weight,
         sum(evictions) AS evictions, total(evicted_weight) AS evicted_weight,
         total(lost_seconds) AS lost_seconds, sum(jobs) AS jobs,
         total(wall_seconds) AS wall_seconds, total(cpu_seconds) AS cpu_seconds
  FROM (SELECT last_time AS time, submitter, group_name, matches, matched_weight, evictions,
               evicted_weight, lost_seconds, jobs, wall_seconds, cpu_seconds FROM activity_rows
        UNION ALL SELECT time, submitter, group_name, 1, weight, 0, 0, 0, 0, 0, 0 FROM matches
        UNION ALL SELECT time, submitter, group_name, 0, 0, 1, weight, lost_seconds, 0, 0, 0
                  FROM evictions
        UNION ALL SELECT time, submitter, group_name, 0, 0, 0, 0, 0, 1, wall_seconds, cpu_seconds
                  FROM finished_jobs)
  GROUP BY 1, 2, 3;
CREATE TABLE days_of_use (
  day INTEGER PRIMARY KEY,
  rolled_up INTEGER NOT NULL
);
CREATE INDEX unused_clusters ON clusters (cluster) WHERE digest = '';
ALTER TABLE submitters ADD COLUMN matched REAL NOT NULL DEFAULT 0;

UPDATE submitters SET matched = last.weight
  FROM (SELECT submitter, total(weight) AS weight FROM match_rows
        WHERE cycle = (SELECT max(cycle) FROM cycles) GROUP BY 1) AS last
  WHERE last.submitter = name;
INSERT INTO undated_rows
  SELECT name, round(accumulated_seconds * 1000) FROM submitters WHERE accumulated_seconds > 0;
INSERT INTO days_of_use SELECT DISTINCT charged_until / 86400, 0 FROM cycles;
)sql";

// Reservations and holds. Memory is in MB and disk in KB. An empty agent or direction is the
// group's.
constexpr std::string_view kVersion4 = R"sql(
CREATE TABLE reservations (
  number INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  group_name TEXT NOT NULL,
  owner TEXT NOT NULL,
  name TEXT NOT NULL,
  accepted INTEGER NOT NULL,
  asked_arrival INTEGER,
  arrival INTEGER NOT NULL,
  deadline INTEGER NOT NULL,
  period INTEGER NOT NULL CHECK (period >= 0),
  mode TEXT NOT NULL,
  agent TEXT NOT NULL,
  direction TEXT NOT NULL,
  requirements TEXT NOT NULL,
  replanned INTEGER,
  note TEXT NOT NULL
);
CREATE TABLE reservation_stages (
  number INTEGER NOT NULL,
  stage INTEGER NOT NULL,
  count INTEGER NOT NULL CHECK (count > 0),
  gang INTEGER NOT NULL CHECK (gang > 0),
  duration INTEGER NOT NULL CHECK (duration > 0),
  cpus REAL NOT NULL CHECK (cpus > 0),
  memory REAL NOT NULL,
  disk REAL NOT NULL,
  gpus REAL NOT NULL,
  PRIMARY KEY (number, stage)
) WITHOUT ROWID;
CREATE TABLE reservation_blocks (
  number INTEGER NOT NULL,
  position INTEGER NOT NULL,
  stage INTEGER NOT NULL,
  since INTEGER NOT NULL,
  until INTEGER NOT NULL,
  count INTEGER NOT NULL,
  PRIMARY KEY (number, position)
) WITHOUT ROWID;
CREATE TABLE plans (
  group_name TEXT PRIMARY KEY COLLATE NOCASE,
  cpus REAL NOT NULL,
  memory REAL NOT NULL,
  disk REAL NOT NULL,
  gpus REAL NOT NULL,
  short_since INTEGER
) WITHOUT ROWID;
CREATE TABLE plan_subgroups (
  group_name TEXT NOT NULL COLLATE NOCASE,
  position INTEGER NOT NULL,
  id TEXT NOT NULL,
  cpus REAL NOT NULL,
  memory REAL NOT NULL,
  disk REAL NOT NULL,
  gpus REAL NOT NULL,
  PRIMARY KEY (group_name, position)
) WITHOUT ROWID;
CREATE TABLE holds (
  position INTEGER PRIMARY KEY,
  machine TEXT NOT NULL,
  job TEXT NOT NULL,
  schedd TEXT NOT NULL,
  submitter TEXT NOT NULL,
  since INTEGER NOT NULL,
  ready_at INTEGER,
  idle_cores REAL NOT NULL,
  idle_core_seconds REAL NOT NULL
);
CREATE TABLE hold_cost (
  idle_core_seconds REAL NOT NULL,
  charged_until INTEGER NOT NULL
);
)sql";

// What admins set on machines, and evictions that made room for no match. `drain_through` is the
// last claim that a drain evicts, and a dismissal's `cycle` the last before it.
constexpr std::string_view kVersion5 = R"sql(
CREATE TABLE machine_marks (
  name TEXT PRIMARY KEY COLLATE NOCASE,
  taints TEXT NOT NULL,
  cordoned INTEGER NOT NULL,
  drain_through INTEGER,
  lets_finish INTEGER NOT NULL,
  deadline INTEGER,
  reason TEXT NOT NULL,
  set_by TEXT NOT NULL,
  time INTEGER NOT NULL
);
CREATE TABLE dismissals (
  number INTEGER PRIMARY KEY,
  cycle INTEGER NOT NULL,
  time INTEGER NOT NULL,
  job TEXT NOT NULL,
  schedd TEXT NOT NULL,
  slot TEXT NOT NULL,
  machine TEXT NOT NULL,
  submitter TEXT NOT NULL,
  group_name TEXT NOT NULL,
  weight REAL NOT NULL,
  run_seconds REAL NOT NULL,
  rule TEXT NOT NULL,
  cause TEXT NOT NULL
);
CREATE INDEX dismissals_by_cycle ON dismissals (cycle);
DROP VIEW evictions;
CREATE VIEW evictions AS
  SELECT v.cycle, m.time, v.slot, v.job, v.schedd, v.submitter, v.group_name, v.weight, v.rule,
         v.run_seconds, v.run_seconds * v.weight AS lost_seconds, m.machine,
         m.job AS by_job, m.schedd AS by_schedd, m.submitter AS by_submitter,
         m.group_name AS by_group
  FROM eviction_rows v JOIN match_rows m ON m.cycle = v.cycle AND m.position = v.match_position
  UNION ALL
  SELECT cycle, time, slot, job, schedd, submitter, group_name, weight, rule, run_seconds,
         run_seconds * weight, machine, '', '', '', ''
  FROM dismissals;
)sql";

constexpr std::string_view kVersion6 = R"sql(
CREATE TABLE seat (stale_through INTEGER NOT NULL);
INSERT INTO seat VALUES (0);
CREATE TABLE usage_dates (
  name TEXT PRIMARY KEY,
  first_used INTEGER NOT NULL,
  last_used INTEGER NOT NULL
);
)sql";

constexpr std::string_view kVersion7 = R"sql(
ALTER TABLE seat ADD COLUMN acted_last INTEGER NOT NULL DEFAULT 0;
)sql";

constexpr std::array kMigrations{kVersion1, kVersion2, kVersion3, kVersion4,
                                 kVersion5, kVersion6, kVersion7};

}  // namespace

Migrations ledger_migrations() { return kMigrations; }

}  // namespace parley::accountant
