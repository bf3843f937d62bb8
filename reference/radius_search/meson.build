references += files('clouds.cpp', 'forest.cpp', 'judge.cpp', 'problem.cpp', 'solve.cpp')
