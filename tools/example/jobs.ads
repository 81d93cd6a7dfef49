[ ClusterId = 1; ProcId = 0; Owner = "fitter"; AccountingGroup = "physics.higgs.fits.fitter";
  RequestCpus = 4; RequestMemory = 8192; Requirements = TARGET.Memory >= RequestMemory ]
[ ClusterId = 1; ProcId = 1; Owner = "fitter"; AccountingGroup = "physics.higgs.fits.fitter";
  RequestCpus = 4; RequestMemory = 8192; Requirements = TARGET.Memory >= RequestMemory ]
[ ClusterId = 1; ProcId = 2; Owner = "fitter"; AccountingGroup = "physics.higgs.fits.fitter";
  RequestCpus = 4; RequestMemory = 8192; Requirements = TARGET.Memory >= RequestMemory ]
[ ClusterId = 2; ProcId = 0; Owner = "simulator"; AccountingGroup = "physics.higgs.sim.simulator";
  RequestCpus = 4; RequestMemory = 8192; Requirements = TARGET.Memory >= RequestMemory ]
[ ClusterId = 2; ProcId = 1; Owner = "simulator"; AccountingGroup = "physics.higgs.sim.simulator";
  RequestCpus = 4; RequestMemory = 8192; Requirements = TARGET.Memory >= RequestMemory ]
[ ClusterId = 2; ProcId = 2; Owner = "simulator"; AccountingGroup = "physics.higgs.sim.simulator";
  RequestCpus = 4; RequestMemory = 8192; Requirements = TARGET.Memory >= RequestMemory ]
[ ClusterId = 2; ProcId = 3; Owner = "simulator"; AccountingGroup = "physics.higgs.sim.simulator";
  RequestCpus = 4; RequestMemory = 8192; Requirements = TARGET.Memory >= RequestMemory ]
[ ClusterId = 2; ProcId = 4; Owner = "simulator"; AccountingGroup = "physics.higgs.sim.simulator";
  RequestCpus = 4; RequestMemory = 8192; Requirements = TARGET.Memory >= RequestMemory ]
[ ClusterId = 3; ProcId = 0; Owner = "theorist"; AccountingGroup = "physics.theory.theorist";
  RequestCpus = 4; RequestMemory = 2048; Requirements = TARGET.Memory >= RequestMemory ]
[ ClusterId = 4; ProcId = 0; Owner = "sequencer"; AccountingGroup = "biology.sequencer";
  RequestCpus = 8; RequestMemory = 16384; Requirements = TARGET.Memory >= RequestMemory ]
[ ClusterId = 4; ProcId = 1; Owner = "sequencer"; AccountingGroup = "biology.sequencer";
  RequestCpus = 8; RequestMemory = 16384; Requirements = TARGET.Memory >= RequestMemory ]
[ ClusterId = 5; ProcId = 0; Owner = "folder"; AccountingGroup = "biology.folder";
  RequestCpus = 1; RequestMemory = 4096; RequestGPUs = 2; Requirements = TARGET.Memory >= RequestMemory ]
