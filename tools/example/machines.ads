MyType = "Machine"
Name = "slot1@node1"
Machine = "node1"
SlotID = 1
PartitionableSlot = true
State = "Unclaimed"
MachineResources = "Cpus Memory Disk GPUs"
Cpus = 16
Memory = 65536
Disk = 500000000
GPUs = 0
Start = TARGET.RequestMemory <= 32768
Requirements = START

MyType = "Machine"
Name = "slot1@node2"
Machine = "node2"
SlotID = 1
PartitionableSlot = true
State = "Unclaimed"
MachineResources = "Cpus Memory Disk GPUs"
Cpus = 16
Memory = 65536
Disk = 500000000
GPUs = 1
Start = TARGET.RequestMemory <= 32768
Requirements = START
