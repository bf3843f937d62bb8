units += {'python_bridge': files('bridge.cpp', 'judge.cpp', 'problem.cpp', 'solver.cpp',
                                 'variant.cpp')}
