#include "core/formats/table_cells.hpp"  // for plug-ins that include this path
