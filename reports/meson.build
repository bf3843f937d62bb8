units += {'reports': files(
  'audit.cpp',
  'columns.cpp',
  'compare/comparison.cpp',
  'compare/evidence.cpp',
  'compare/explanation.cpp',
  'compare/selection.cpp',
  'compare/writers.cpp',
  'counters.cpp',
  'csv.cpp',
  'entry.cpp',
  'gbench.cpp',
  'html/page.cpp',
  'junit.cpp',
  'kernel_time.cpp',
  'ladder.cpp',
  'latex.cpp',
  'markdown.cpp',
  'markup.cpp',
  'notes.cpp',
  'progress.cpp',
  'report.cpp',
  'reproduce.cpp',
  'signature.cpp',
  'solutions.cpp',
  'standings.cpp',
  'summary.cpp',
  'terminal.cpp',
  'terminal_text.cpp',
  'trace.cpp',
  'winners.cpp',
  'wording.cpp',
)}
units += {'pages': files(
  'charts/chart_files.cpp',
  'charts/ladder_chart.cpp',
  'charts/plot.cpp',
  'charts/problem_charts.cpp',
  'charts/roofline.cpp',
  'charts/scale.cpp',
  'charts/svg.cpp',
  'charts/sweeps.cpp',
  'html/counters_table.cpp',
  'html/html_report.cpp',
  'html/kernels_table.cpp',
  'html/workload_section.cpp',
)}

assets = {}
foreach name : ['chart.css', 'guide.html', 'page.css', 'page.html', 'page.js', 'toolbar.html']
  assets += {name.underscorify(): import('fs').read('html/assets' / name)}
endforeach
sources += configure_file(input: 'html/assets.cpp.in', output: 'assets.cpp', configuration: assets)
