ClusterId = 7
ProcId = 0
Owner = "sequencer"
AccountingGroup = "biology.sequencer"
RequestCpus = 4
RequestMemory = 4096
Requirements = true

ClusterId = 7
ProcId = 1
Owner = "sequencer"
AccountingGroup = "biology.sequencer"
RequestCpus = 4
RequestMemory = 4096
Requirements = true

ClusterId = 7
ProcId = 2
Owner = "sequencer"
AccountingGroup = "biology.sequencer"
RequestCpus = 4
RequestMemory = 4096
Requirements = true
