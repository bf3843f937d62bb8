units += {'python_bridge': files('bridge.cpp', 'judge.cpp', 'prober.cpp', 'problem.cpp', 'solver.cpp',
                                 'variant.cpp')}
