parley_library(config
  configuration.cpp defaults.cpp groups.cpp knob_reader.cpp local_files.cpp make_policy.cpp
  policy.cpp unhonoured.cpp
  quantities.cpp reservations.cpp submit/booking_rules.cpp
  check/check.cpp check/expressions.cpp check/finding.cpp check/knobs.cpp check/needless.cpp
  check/reading.cpp check/spelling.cpp check/tree.cpp
  macro/conditionals.cpp macro/expander.cpp macro/file_parts.cpp macro/functions.cpp
  macro/host.cpp macro/interpreter.cpp macro/lines.cpp macro/statement.cpp macro/syntax.cpp
  macro/security_templates.cpp macro/table.cpp macro/templates.cpp
  placement.cpp placement/classes.cpp placement/field.cpp placement/knobs.cpp
  placement/profiles.cpp placement/spread.cpp placement/terms.cpp
  submit/cluster.cpp submit/draft.cpp submit/environment.cpp submit/macros.cpp
  submit/named_rules.cpp submit/process_rules.cpp submit/queue.cpp submit/request_rules.cpp
  submit/requirements.cpp submit/scheduling_rules.cpp submit/slice.cpp submit/submit.cpp
  submit/placement_rules.cpp submit/submitter_host.cpp submit/words.cpp
  quoting.cpp)
target_link_libraries(parley_config PUBLIC parley_classad)
