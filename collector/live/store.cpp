#include "collector/live/store.h"

#include "accountant/ledger/clock.h"
#include "collector/fields.h"
#include "collector/live/caller.h"
#include "collector/placement_protocol.h"

namespace parley::live {
namespace {

using accountant::sql::Connection;
using accountant::sql::Statement;
using protocol::to_json;
using Transaction = accountant::Ledger::Transaction;

classad::Ad stored_ad(const Connection& connection, std::string_view json) {
  try {
    return protocol::Fields::parse(json).ad();
  } catch (const Error&) {
    throw accountant::sql::Damage(connection.path());
  }
}

std::optional<ClusterRecord> read_cluster(Connection& connection, std::int64_t id) {
  Statement row(connection, R"sql(
    SELECT reserved_by, digest, owner, size FROM clusters WHERE cluster = ?)sql");
  if (!row.bind(id).step()) return std::nullopt;
  ClusterRecord cluster{.status = {id}};
  protocol::ClusterStatus& status = cluster.status;
  row.read(0, cluster.reserved_by, cluster.digest, status.owner, status.jobs);

  Statement counts(connection, R"sql(
    SELECT count(*) FILTER (WHERE status = 'completed' AND exit_code IS 0),
           count(*) FILTER (WHERE status = 'completed' AND exit_code IS NOT 0),
           count(*) FILTER (WHERE status = 'removed')
    FROM finished_jobs WHERE cluster = ?)sql");
  counts.bind(id).step();
  counts.read(0, status.succeeded, status.failed, status.removed);
  return cluster;
}

void read_queue(Connection& connection, Change& change) {
  Statement jobs(connection, "SELECT cluster, proc, changes FROM jobs ORDER BY cluster, proc");
  Statement base(connection, "SELECT ad FROM cluster_bases WHERE cluster = ?");
  while (jobs.step()) {
    const JobKey key{jobs.integer(0), jobs.integer(1)};
    if (change.clusters.empty() || change.clusters.back().status.cluster != key.cluster) {
      std::optional<ClusterRecord> cluster = read_cluster(connection, key.cluster);
      if (!cluster || !base.bind(key.cluster).step()) {
        throw accountant::sql::Damage(
            connection.path(),
            "job " + key.text() + " has no cluster; restore the ledger from a backup");
      }
      cluster->base = std::make_shared<classad::Ad>(stored_ad(connection, base.text(0)));
      change.clusters.push_back(std::move(*cluster));
    }
    change.jobs.push_back(
        {key, {change.clusters.back().base, stored_ad(connection, jobs.text(2)).by_key()}});
  }
}

void read_claims(Connection& connection, Change& change) {
  Statement machines(connection, "SELECT ad, name, speaker, incarnation FROM claimed_machines");
  while (machines.step()) {
    MachineRecord& one = change.machines.emplace_back();
    one.ad = std::make_shared<classad::Ad>(stored_ad(connection, machines.text(0)));
    machines.read(1, one.name, one.speaker, one.incarnation);
  }

  Statement claims(connection, R"sql(
    SELECT piece, marks, withdrawn, claim, cluster, proc, machine, slot, incarnation, submitter,
           weight, matched, started, lease, evicted_by, stop_reason
    FROM claims ORDER BY claim)sql");
  while (claims.step()) {
    Claim one{.piece = stored_ad(connection, claims.text(0)),
              .marks = stored_ad(connection, claims.text(1))};
    if (!claims.is_null(2)) one.withdrawn = static_cast<protocol::StopCause>(claims.integer(2));
    claims.read(3, one.id, one.job.cluster, one.job.proc, one.machine, one.slot, one.incarnation,
                one.submitter, one.weight, one.matched, one.started, one.lease, one.evicted_by,
                one.stop_reason);
    change.claims.push_back(std::make_shared<Claim>(std::move(one)));
  }
}

std::vector<Marks> read_marks(Connection& connection) {
  Statement rows(connection, R"sql(
    SELECT taints, cordoned, drain_through, lets_finish, deadline, name, reason, set_by, time
    FROM machine_marks)sql");
  std::vector<Marks> all;
  while (rows.step()) {
    Marks& one = all.emplace_back();
    one.taints = taints_on(stored_ad(connection, rows.text(0)), 0).value_or(one.taints);
    one.cordoned = rows.integer(1) != 0;
    if (!rows.is_null(2)) {
      one.drain = {.lets_finish = rows.integer(3) != 0, .last_claim = rows.integer(2)};
      rows.read(4, one.drain->deadline);
    }
    rows.read(5, one.name, one.reason, one.set_by, one.time);
  }
  return all;
}

void write_marks(Connection& connection, const Marks& marks) {
  Statement(connection, "DELETE FROM machine_marks WHERE name = ?").run(marks.name);
  if (marks.empty()) return;
  const classad::Attribute taints = protocol::taints_attribute(marks.taints);
  const Drain drain = marks.drain.value_or(Drain());
  Statement(connection, R"sql(
    INSERT INTO machine_marks (taints, cordoned, drain_through, lets_finish, deadline, name, reason,
                               set_by, time)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?))sql")
      .run(to_json({&taints, 1}), std::int64_t{marks.cordoned ? 1 : 0},
           marks.drain ? std::optional(drain.last_claim) : std::nullopt,
           std::int64_t{drain.lets_finish ? 1 : 0}, drain.deadline, marks.name, marks.reason,
           marks.set_by, marks.time);
}

void write_lost_runs(Connection& connection, std::span<const LostRun> runs) {
  if (runs.empty()) return;
  Statement add(connection, R"sql(
    INSERT INTO dismissals (cycle, time, job, schedd, slot, machine, submitter, group_name, weight,
                            run_seconds, rule, cause)
    VALUES ((SELECT ifnull(max(cycle), 0) FROM cycles), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?))sql");
  for (const LostRun& run : runs) {
    const Claim& claim = *run.claim;
    if (!claim.started) continue;  // No work was lost.
    const std::int64_t seconds = std::max<std::int64_t>(0, run.time - *claim.started);
    add.run(run.time, claim.job.text(), run.schedd, claim.slot, claim.machine, claim.submitter,
            run.group, claim.weight, seconds, to_string(run.rule), run.cause);
  }
}

void write_queue(Connection& connection, const Change& change) {
  for (const ClusterRecord& one : change.clusters) {
    Statement(connection, "UPDATE clusters SET owner = ?, digest = ?, size = ? WHERE cluster = ?")
        .run(one.status.owner, one.digest, one.status.jobs, one.status.cluster);
    Statement(connection, "INSERT INTO cluster_bases (cluster, ad) VALUES (?, ?)")
        .run(one.status.cluster, to_json(one.base->own()));
  }
  for (const auto& [id, size] : change.sizes) {
    Statement(connection, "UPDATE clusters SET size = ? WHERE cluster = ?").run(size, id);
  }
  Statement put(connection, "REPLACE INTO jobs (cluster, proc, changes) VALUES (?, ?, ?)");
  for (const auto& [key, ad] : change.jobs) put.run(key.cluster, key.proc, to_json(ad.own()));
}

void write_departures(Connection& connection, std::span<const Departure> departures) {
  if (departures.empty()) return;
  Statement erase(connection, "DELETE FROM jobs WHERE cluster = ? AND proc = ?");
  Statement add(connection, R"sql(
    INSERT INTO finished_jobs (cluster, changes, time, job, schedd, owner, submitter, group_name,
                               status, exit_code, exit_signal, machine, command, submitted, starts,
                               wall_seconds, cpu_seconds, memory_mb)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?))sql");
  for (const Departure& one : departures) {
    erase.run(one.job.key.cluster, one.job.key.proc);
    const std::string changes = to_json(one.job.ad.own());
    add.bind(one.job.key.cluster, changes);
    for_each_finished_field(one.summary,
                            [&](auto /*name*/, const auto& value) { add.bind_more(value); });
    add.step();
  }
}

void write_claims(Connection& connection, const Change& change) {
  if (change.claims.empty()) return;
  Statement machine(connection, R"sql(
    REPLACE INTO claimed_machines (name, speaker, incarnation, ad) VALUES (?, ?, ?, ?))sql");
  for (const MachineRecord& one : change.machines) {
    machine.run(one.name, one.speaker, one.incarnation, to_json(one.ad->by_key()));
  }
  Statement claim(connection, R"sql(
    REPLACE INTO claims (piece, marks, withdrawn, claim, cluster, proc, machine, slot, incarnation,
                         submitter, weight, matched, started, lease, evicted_by, stop_reason)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?))sql");
  for (const SharedClaim& one : change.claims) {
    std::optional<std::int64_t> withdrawn;
    if (one->withdrawn) withdrawn = static_cast<std::int64_t>(*one->withdrawn);
    claim.run(to_json(one->piece.own()), to_json(one->marks.own()), withdrawn, one->id,
              one->job.cluster, one->job.proc, one->machine, one->slot, one->incarnation,
              one->submitter, one->weight, one->matched, one->started, one->lease, one->evicted_by,
              one->stop_reason);
  }
}

void erase_claims(Connection& connection, std::span<const EndedClaim> ended) {
  if (ended.empty()) return;
  Statement claim(connection, "DELETE FROM claims WHERE claim = ?");
  Statement machine(connection, R"sql(
    DELETE FROM claimed_machines
    WHERE name = ?1 AND NOT EXISTS (SELECT 1 FROM claims WHERE machine = ?1))sql");
  for (const EndedClaim& one : ended) {
    claim.run(one.claim->id);
    machine.run(one.claim->machine);
  }
}

void write_change(Connection& connection, const Change& change) {
  write_queue(connection, change);
  write_departures(connection, change.departures);
  write_claims(connection, change);
  erase_claims(connection, change.ended);
  write_lost_runs(connection, change.lost_runs);
}

}  // namespace

Store::Store(const std::string& path) : path_(path), ledger_(accountant::Ledger::own(path)) {
  ledger_.begin().commit();  // This brings it to the present format.
}

Store::Contents Store::load() {
  const accountant::Accounts accounts =
      accountant::LedgerReader(path_, accountant::LedgerReader::Check::none).accounts();
  Transaction transaction = ledger_.begin();
  Connection& connection = transaction.connection();
  Contents contents{
      .usage = Usage(transaction.standings(), accounts),
      .last_claim = connection.integer("SELECT seq FROM sqlite_sequence WHERE name = 'claims'")};
  read_queue(connection, contents.change);
  read_claims(connection, contents.change);
  contents.marks = read_marks(connection);
  return contents;
}

std::int64_t Store::reserve_cluster(const std::string& user) {
  std::int64_t id = 0;
  transact([&](Transaction& transaction) {
    Statement(transaction.connection(), "INSERT INTO clusters (reserved_by) VALUES (?)").run(user);
    id = transaction.connection().integer("SELECT last_insert_rowid()");
  });
  return id;
}

std::optional<ClusterRecord> Store::find_cluster(std::int64_t id) {
  return read_cluster(ledger_.begin().connection(), id);
}

void Store::write(const Change& change) {
  transact([&](Transaction& transaction) { write_change(transaction.connection(), change); });
}

void Store::write(const Marks& marks) {
  transact([&](Transaction& transaction) { write_marks(transaction.connection(), marks); });
}

void Store::write_jump(std::int64_t seconds, const Change& change, std::span<const Marks> marks) {
  transact([&](Transaction& transaction) {
    accountant::skip_time(transaction.connection(), seconds);
    write_change(transaction.connection(), change);
    for (const Marks& one : marks) write_marks(transaction.connection(), one);
  });
}

std::int64_t Store::write(const Change& change, const Usage& usage, const config::Policy& policy,
                          std::vector<accountant::Match> matches,
                          accountant::Durability durability) {
  accountant::Cycle cycle = usage.shares();
  cycle.matches = std::move(matches);
  std::int64_t number = 0;
  const auto work = [&](Transaction& transaction) {
    write_change(transaction.connection(), change);
    number = cycle.matches.empty() ? transaction.restate(cycle, usage.standings(), policy)
                                   : transaction.record(cycle, usage.standings(), policy);
  };
  transact(work, durability);
  return number;
}

void Store::transact(const std::function<void(Transaction&)>& work,
                     accountant::Durability durability) {
  const std::scoped_lock lock(turn_);
  try {
    Transaction transaction = ledger_.begin(durability);
    work(transaction);
    transaction.commit();
  } catch (const Error& error) {
    if (error.diagnostic().where.file != path_) throw;
    throw Refusal(Ground::not_stored, "the server could not store this, so nothing changed: " +
                                          error.diagnostic().message);
  }
}

}  // namespace parley::live
