units += {'python_bridge': files('bridge.cpp', 'in_process.cpp', 'judge.cpp', 'prober.cpp',
                                 'problem.cpp', 'solver.cpp', 'variant.cpp')}
