units += {'python_bridge': files('bridge.cpp', 'judge.cpp', 'problem.cpp', 'variant.cpp')}
